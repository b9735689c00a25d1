// What PoCL still gets wrong, so no test runs it. This paragraph precedes each kernel.
// A seed picks the group size at which it failed.
#define ARGS global uint *sink, int a, uint n
#define ID ((int)get_global_id(0))
#define AT(d) (get_global_id(d) - get_global_offset(d))
#define ITEM (AT(0) + get_global_size(0) * (AT(1) + get_global_size(1) * AT(2)))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define MEMBER (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define MEMBERS (get_local_size(0) * get_local_size(1) * get_local_size(2))

// PoCL 7.1 gives other results.
// Seed 1
typedef struct { int n; uchar b; short c[2]; } Record;
kernel void each_has_its_own_struct(ARGS, Record s) { s.c[1]++; BARRIER; sink[ITEM] = s.c[1] + s.c[n & 1]; }
