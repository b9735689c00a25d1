kernel void count_under_lock(volatile global int *counts, volatile global int *lock, global const int *index) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    counts[index[get_global_id(0)]] += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

kernel void count_down(global int *total, global const int *terms, uint last) {
    for (uint i = last; i >= 0; i--)
        total[0] += terms[i];
}

kernel void reach_far(global int *cells, global const ulong *index, int way) {
    if (way == 0)
        cells[index[0]] = 1;
    else if (way == 1)
        *(cells + index[0]) = 1;
    else
        vstore4((int4)(1), index[0], cells);
}

kernel void write_to_const(global const int *shared, global const int *flag) {
    if (flag[0])
        *(global int *)shared = -1;
}

typedef struct {
    global int *base;
    int offset;
} Cursor;

void put(const Cursor *cursor) {
    cursor->base[cursor->offset] = 1;
}

kernel void store_pointers(global int *small, global int *large, global const int *choice) {
    Cursor cursors[2] = {{small + 1, choice[1]}, {large, choice[1]}};
    put(&cursors[choice[0]]);
}

kernel void forge(global int *cells, global const int *shared, ulong flipped) {
    union {
        global int *pointer;
        ulong bits;
    } pun[2];
    pun[0].pointer = cells;
    pun[1].pointer = (global int *)shared;
    pun[shared[0]].bits ^= flipped;
    *pun[shared[0]].pointer = -1;
}

int *expired(int value) {
    int own[4] = {value, value, value, value};
    int *escaping = own;
    return escaping;
}

kernel void dangle(global int *cells, global const int *index) {
    int safe[4] = {0, 1, 2, 3};
    int *stale = expired(1000);
    stale[index[0]] = 1000;
    cells[safe[index[0] & 3]] = *stale;
}

kernel void soil(global int *out, local int *given) {
    local int own[8];
    size_t lane = get_local_id(0);
    own[lane] = given[lane] = -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] = own[7 - lane] + given[7 - lane];
}

int unless_zero(int value) {
    if (value) return value;
}

kernel void read_unset(global int *out, global const int *zero, local int *given) {
    local int own[8];
    size_t lane = get_local_id(0);
    int scalar, array[4];
    int4 vector;
    vector.x = 0;
    if (zero[0]) scalar = array[1] = own[lane] = 7;
    vstore8((int8)(scalar, array[lane % 4], vector.xw, own[lane], given[lane], unless_zero(zero[0]), 0), lane, out);
}

kernel void shift_by(global int *out, global const int *in, global const int *distance) {
    int item = get_global_id(0);
    out[item + distance[0]] = in[item + distance[1]];
}

kernel void divide_least(global int *ints, global long *longs, global const int *divisor) {
    vstore2(vload2(1, ints) / divisor[0], 1, ints);
    ints[0] /= divisor[0];
    ints[1] %= divisor[0];
    longs[0] /= divisor[0];
    longs[1] %= divisor[0];
}

kernel void race_on_index(global int *cells, global int *index) {
    for (int round = 0; round < 200; round++) {
        index[0] = (round + get_global_id(0)) % 2 ? 1000 : 0;
        int at = index[get_global_id(0) / 1024];
        if (at >= 0 && at < 16) cells[at] = 1;
    }
}

kernel void discard(global int *cells, global const int *hidden, int plain, int reads) {
    global int *beyond = cells + hidden[0] + plain;
    if (reads) {
        int unused = *beyond;
    }
    beyond[-100] = 1;
}

kernel void rotate_group(global int *out, global const int *next, local int *room) {
    size_t lane = get_local_id(0);
    room[lane] = lane;
    for (int round = 0; round < next[0]; round++)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] = room[(lane + next[0]) % get_local_size(0)];
}

kernel void keep_values(global int *cells, global int *seen, uint one) {
    size_t lane = get_local_id(0);
    local int tile[4];
    int own[4] = {0};
    tile[lane] = 2;
    own[one & 3] = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    int first = cells[lane], second = tile[lane ^ 1], third = own[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[lane] = tile[lane] = own[one * one & 3] = 50;
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4((int4)(first, second, third, own[one & 2]), lane, seen);
}

kernel void truncate(global uint *out, global const float *x) {
    out[0] = x[0], out[1] = (int)x[0], out[2] = x[1], out[3] = (int)x[2], out[4] = x[3];
    vstore2(convert_uint2(vload2(0, x)), 0, out + 5);
}

kernel void wait_if_asked(global int *out, uint n, int asked) {
    if (get_global_id(0) >= n) return;
    out[get_global_id(0)] = 1;
    if (asked) barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void jump_into_loop(global int *out, int n) {
    int round = 0;
    if (n & 1) goto middle;
    for (; round < n; round++) {
        out[get_global_id(0)] += 10;
    middle:
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0)]++;
    }
}
