// Writes the kept elements of each tile. `ends` says where those of each end.

KERNEL compact(global T *out, global const T *x, global const ulong *ends, ulong kept, ulong n) {
    size_t tile = get_group_id(0);
    ulong at = tile ? ends[tile - 1] : 0, own_end = min(ends[tile], kept);
    // Writing each element, and then overwriting it, spares a branch that could not be predicted.
    IN_TILE(i, n) {
        if (at >= own_end) break;
        out[at] = x[i];
        at += is_kept(x[i]);
    }
}
