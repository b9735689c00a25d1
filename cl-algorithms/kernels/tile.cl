// Every kernel has this. Each group of GROUP work-items takes one tile of the elements, and
// each work-item ITEMS of those. On a CPU, GROUP is 1 and ITEMS is large.

#define TILE (GROUP * ITEMS)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

#define PASTE_AS_IS(a, b) a##b
#define PASTE(a, b) PASTE_AS_IS(a, b)

// A loop over a work-item's elements, which are in registers only if it is unrolled.
#define EACH(k) _Pragma("unroll") for (uint k = 0; k < ITEMS; k++)

// A loop over the indices in the group's tile that are below `n`. Neighbours take neighbours.
#if GROUP == 1
#define IN_TILE(i, n) for (ulong i = tile_start(), end = min(i + TILE, n); i < end; i++)
#else
#define IN_TILE(i, n) for (ulong i = tile_start() + lane(), end = min(tile_start() + TILE, n); i < end; i += GROUP)
#endif

uint lane(void) { return get_local_id(0); }

ulong tile_start(void) { return get_group_id(0) * (ulong)TILE; }

// The place in a tile of a work-item's element `k`, if neighbours take neighbours, as memory likes.
uint striped(uint k) { return k * GROUP + lane(); }

// The same if each takes a run of its own, as order needs. ITEMS is odd, so that neighbours then
// use different banks of local memory.
uint blocked(uint k) { return lane() * ITEMS + k; }
