// `in` holds 0, 1, 2 and so on. It hides the numbers from the compilers.

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(int2 x) { return 3; }
__attribute__((overloadable)) int kind(global const int *x) { return 4; }

kernel void overloads(global int *out, global const int *in) {
    vstore4((int4)(kind((short)in[1]), kind(in[1] * 0.5f), kind((int2)in[1]), kind(in)), 0, out);
}

kernel void lanes(global int *out, global const int *in) {
    int3 three = vload3(1, in);
    int4 four = 0;
    four[in[2]] = three[in[1]];
    four.x = three.hi.x;
    three.hi = (int2)(9, 10);
    four.odd = (int2)(three.z, three.even.x);
    vstore4(four, 0, out);
}

int length_of(constant char *text) {
    int length = 0;
    while (*text++) length++;
    return length;
}

int sum_of(const int *values, int count) {
    int sum = 0;
    while (count--) sum += values[count];
    return sum;
}

kernel void literals(global int *out, global const int *in) {
    constant char *word = in[1] ? "seven" : "no";
    out[0] = length_of(word);
    out[1] = "abc"[in[2]];
    out[2] = sum_of((private int[]){in[3], 10, 20}, 3);
    out[3] = 0xfffffffffffffff0 >> (in[4] + 56);
}

__attribute__((always_inline, unused)) static inline int twice(int x) { return 2 * x; }

// NVIDIA's own is for 32 bits.
#ifdef __NV_CL_C_VERSION
#undef as_size_t
#define as_size_t as_ulong
#endif

kernel __attribute__((vec_type_hint(int4))) __attribute__((work_group_size_hint(1, 1, 1)))
void hints(global int *out, global const int *in) {
    int spare __attribute__((unused, aligned(16))) = 0;
    _Pragma("unroll") for (int i = 0; i < 4; i++)
        out[i] = __builtin_expect(in[i] > 1, 0) ? twice(in[i]) : (int)as_size_t((size_t)in[i]);
}

kernel void backward_goto(global int *out, global const int *in) {
    int i = 0;
again:
    switch (in[i]) {
    case 0: out[i] = 7; break;
    case 2: goto skip;
    default: out[i] = -i;
    }
skip:
    if (++i < 4) goto again;
}

kernel void reverse(global int *out, global const int *in) {
    local int tile[4];
    tile[get_local_id(0)] = in[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}

kernel void call_a_kernel(global int *out, global const int *in) { reverse(out, in + 4); }

kernel void copies(global int *out, global const int *in, int stride) {
    local int tile[4];
    event_t events[2];
    events[0] = async_work_group_strided_copy(tile, in, 4, stride, 0);
    wait_group_events(1, events);
    tile[get_local_id(0)] += 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    events[1] = async_work_group_copy(out, tile, 4, 0);
    wait_group_events(1, &events[1]);
}

kernel void print_pointer(global int *out, global const int *in) {
    out[0] = in[1];
    printf("%p\n", in);
}
