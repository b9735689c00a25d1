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

// Seed 3
kernel void barriers_fall_through(ARGS, global uchar *in) {
    switch (in[0] & 3) {
    case 1: atomic_inc(sink);
    case 2: BARRIER; if (ID & 1) atomic_add(sink, in[ID & 3]);
    case 3: BARRIER; break;
    }
    atomic_inc(&sink[get_local_id(0) + 1]);
}

// Seed 5
kernel void all_go_on_after_a_skipped_barrier(ARGS, local int *t, global int *p, int p_on) {
    local uchar tile[7];
    for (int i = MEMBER; i < 7; i += MEMBERS) tile[i] = i;
    BARRIER;
    int x = ID;
    long y = (int)get_global_id(1);
    switch (n) { case 99: t[MEMBER] = x + y; BARRIER; int v = t[(MEMBER + 3) % MEMBERS]; BARRIER; }
    switch (y - n) { case 0: break; }
    if (p_on) p[x - tile[n % 7] + 8] = 1;
    sink[ITEM] += (uint)((ulong)y % 4294967291 * 333849627u);
    sink[ITEM] += (uint)((ulong)x % 4294967291 * 3908724119u);
}

// Seed 1
typedef struct { int n; uchar b; short c[2]; } Record;
kernel void each_has_its_own_struct(ARGS, Record s) { s.c[1]++; BARRIER; sink[ITEM] = s.c[1] + s.c[n & 1]; }
