// Scans each tile. `ends` has the total up to the end of each, unless there is only one.

KERNEL scan(global TOTAL *out, global const TOTAL *x, global const TOTAL *ends, TOTAL identity, ulong n) {
    size_t tile = get_group_id(0);
    // They are kept apart so that a large float does not swallow many small ones.
    TOTAL before = tile ? ends[tile - 1] : identity, own = identity;
    IN_TILE(i, n) {
        TOTAL next = combine(own, x[i]);
        out[i] = combine(before, IS_INCLUSIVE ? next : own);
        own = next;
    }
}
