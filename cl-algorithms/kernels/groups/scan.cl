// Scans each tile. `ends` has the total up to the end of each, unless there is only one.

KERNEL scan(global TOTAL *out, global const TOTAL *x, global const TOTAL *ends, TOTAL identity, ulong n) {
    local TOTAL tile[TILE], room[PREFIX_ROOM];
    size_t group = get_group_id(0);
    TOTAL earlier = group ? ends[group - 1] : identity;
    EACH(k) {
        ulong i = tile_start() + striped(k);
        tile[striped(k)] = i < n ? x[i] : identity;
    }
    SYNC;

    TOTAL own[ITEMS], total = identity, all;
    EACH(k) {
        TOTAL next = combine(total, tile[blocked(k)]);
        own[k] = IS_INCLUSIVE ? next : total;
        total = next;
    }
    TOTAL before = combine(earlier, prefix(total, identity, &all, room));
    EACH(k) tile[blocked(k)] = combine(before, own[k]);
    SYNC;

    EACH(k) {
        ulong i = tile_start() + striped(k);
        if (i < n) out[i] = tile[striped(k)];
    }
}
