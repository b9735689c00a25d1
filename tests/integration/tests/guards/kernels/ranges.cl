kernel void accumulate(global float *total, global const float *term, uint count) {
    size_t item = get_global_id(0);
    if (item < count)
        total[item] += term[item];
}

kernel void turn(global float *to, global const float *from, int width, int height) {
    const int column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height)
        return;
    to[mad24(column, height, row)] = from[row * width + column];
}

kernel void set_ones(global int *flags) {
    flags[get_global_id(0)] = 1;
}

float nearest(global const float *line, int position, int width) {
    return line[clamp(position, 0, width - 1)];
}

kernel void box_sum(global float *sums, global const float *line, int width, int radius) {
    int centre = get_global_id(0);
    float total = 0;
    for (int tap = -radius; tap <= radius; tap++)
        total += nearest(line, centre + tap, width);
    sums[centre] = total;
}

kernel void add_inner_neighbours(global float *sums, global const float *line, int count) {
    int cell = get_global_id(0);
    if (cell > 0 && cell < count - 1)
        sums[cell] = line[cell - 1] + line[cell + 1];
}

kernel void double_all(global float *values, uint count) {
    for (size_t next = get_global_id(0); next < count; next += get_global_size(0))
        values[next] *= 2;
}

#define SIDE 4
kernel void multiply_tiles(global float *product, global const float *left, global const float *right, int order) {
    local float left_tile[SIDE][SIDE], right_tile[SIDE][SIDE];
    int u = get_local_id(0), v = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float total = 0;
    for (int tile = 0; tile < order / SIDE; tile++) {
        left_tile[v][u] = left[row * order + tile * SIDE + u];
        right_tile[v][u] = right[(tile * SIDE + v) * order + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int inner = 0; inner < SIDE; inner++)
            total += left_tile[v][inner] * right_tile[inner][u];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * order + column] = total;
}

kernel void sum_groups(global float *totals, global const float *values, local float *partial, uint count) {
    uint lane = get_local_id(0), item = get_global_id(0);
    partial[lane] = item < count ? values[item] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint span = get_local_size(0) / 2; span > 0; span >>= 1) {
        if (lane < span)
            partial[lane] += partial[lane + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0)
        totals[get_group_id(0)] = partial[0];
}

kernel void count_bytes(global uint *counts, global const uchar *bytes) {
    atomic_inc(&counts[bytes[get_global_id(0)]]);
}

kernel void pick_clamped(global float *out, global const float *table, global const uint *index, uint count) {
    size_t item = get_global_id(0);
    uint wanted = index[item];
    out[item] = table[min(wanted, count - 1)];
}

kernel void copy_fours(global float *to, global const float *from) {
    size_t four = get_global_id(0);
    vstore4(vload4(four, from), four, to);
}

kernel void sum_rows(global float *totals, global const float *matrix, int width) {
    global const float *line = matrix + get_global_id(0) * width;
    float total = 0;
    for (int column = 0; column < width; ++column)
        total += line[column];
    totals[get_global_id(0)] = total;
}

kernel void scatter_ones(global float *out, global const int *index) {
    out[index[get_global_id(0)]] = 1;
}

kernel void take_previous(global float *values, uint count) {
    uint item = get_global_id(0);
    if (item < count)
        values[item] = values[item - 1];
}

kernel void clear_next(global float *values, int count) {
    int item = get_global_id(0);
    if (item < count) {
        item++;
        values[item] = 0;
    }
}

kernel void fill_private(global float *first, int count) {
    volatile float own[4];
    for (int slot = 0; slot < count; slot++)
        own[slot] = slot;
    first[0] = own[0];
}

kernel void leave_early(global float *flags, int count) {
    int item = get_global_id(0);
    if (item >= count)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    flags[item] = 1;
}
