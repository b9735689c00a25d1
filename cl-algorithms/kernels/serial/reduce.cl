// Combines each tile into one total. Element `i` counts as LIFT.

#define LANES 1024

KERNEL reduce(global TOTAL *totals, global const T *x, global const T *y, TOTAL identity, ulong n) {
#if COMMUTES
    // Side by side, which makes vector code and is about as accurate as pairs.
    TOTAL lanes[LANES];
    for (uint k = 0; k < LANES; k++) lanes[k] = identity;
    for (ulong row = tile_start(), end = min(row + TILE, n); row < end; row += LANES) {
        if (row + LANES <= n) {
            for (uint k = 0; k < LANES; k++) {
                ulong i = row + k;
                lanes[k] = combine(lanes[k], LIFT);
            }
        } else {
            for (ulong i = row; i < end; i++) lanes[i % LANES] = combine(lanes[i % LANES], LIFT);
        }
    }
#pragma unroll
    for (uint width = LANES / 2; width > 0; width /= 2)
        for (uint k = 0; k < width; k++) lanes[k] = combine(lanes[k], lanes[k + width]);
    TOTAL total = lanes[0];
#else
    TOTAL total = identity;
    IN_TILE(i, n) total = combine(total, LIFT);
#endif
    totals[get_group_id(0)] = total;
}
