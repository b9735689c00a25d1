// Writes the kept elements of each tile. `ends` says where those of each end.

KERNEL compact(global T *out, global const T *x, global const ulong *ends, ulong kept, ulong n) {
    local T tile[TILE];
    local uint room[PREFIX_ROOM];
    size_t group = get_group_id(0);
    ulong start = group ? ends[group - 1] : 0;
    EACH(k) {
        ulong i = tile_start() + striped(k);
        tile[striped(k)] = i < n ? x[i] : 0;
    }
    SYNC;

    T own[ITEMS];
    uint keeps = 0, all;
    EACH(k) {
        own[k] = tile[blocked(k)];
        if (tile_start() + blocked(k) < n && is_kept(own[k])) keeps |= 1u << k;
    }
    uint at = prefix(popcount(keeps), 0, &all, room);
    EACH(k) if (keeps >> k & 1) tile[min(at++, TILE - 1u)] = own[k];
    SYNC;

    EACH(k) {
        ulong i = start + striped(k);
        if (striped(k) < all && i < kept) out[i] = tile[striped(k)];
    }
}
