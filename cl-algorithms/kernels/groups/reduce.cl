// Combines each tile into one total. Element `i` counts as LIFT.

KERNEL reduce(global TOTAL *totals, global const T *x, global const T *y, TOTAL identity, ulong n) {
    local TOTAL shares[GROUP];
    TOTAL own[ITEMS];
    EACH(k) {
        ulong i = tile_start() + striped(k);
        own[k] = i < n ? LIFT : identity;
    }
#if !COMMUTES
    local TOTAL tile[TILE];
    EACH(k) tile[striped(k)] = own[k];
    SYNC;
    EACH(k) own[k] = tile[blocked(k)];
#endif

    // Neighbours are combined in pairs, which keeps both the order and a float's accuracy.
#pragma unroll
    for (uint step = 1; step < ITEMS; step *= 2)
        EACH(k) if (k % (2 * step) == 0 && k + step < ITEMS) own[k] = combine(own[k], own[k + step]);
    shares[lane()] = own[0];
#pragma unroll
    for (uint step = 1; step < GROUP; step *= 2) {
        SYNC;
        uint at = 2 * step * lane();
        if (at + step < GROUP) shares[at] = combine(shares[at], shares[at + step]);
    }
    if (lane() == 0) totals[get_group_id(0)] = shares[0];
}
