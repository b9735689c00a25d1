// Reduced from what an optimising driver got wrong. This paragraph precedes each kernel.
// A seed picks the group size at which it failed.
#define ARGS global uint *sink, int a, uint n
#define ID ((int)get_global_id(0))
#define AT(d) (get_global_id(d) - get_global_offset(d))
#define ITEM (AT(0) + get_global_size(0) * (AT(1) + get_global_size(1) * AT(2)))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define MEMBER (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define MEMBERS (get_local_size(0) * get_local_size(1) * get_local_size(2))

// Seed 0
kernel void the_last_part_runs_once(ARGS, ushort b) {
    ushort size = get_global_size(0);
    uint turns = 0;
    again: if (size < a && ++turns < 4) goto again;
    if (size * b == 0x12345) BARRIER;
    sink[ITEM] += b + 1;
}
