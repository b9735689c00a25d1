// What is done to a pair of stamps in global memory. The second lies `k_BLOCK` after the first, and
// is zero while that is.
//
// A work-item leaves its own stamp, goes by what that returns, and only then looks at the stamps of
// others. So of two that race, at least one sees the other.

static int k_is_unordered(private k_context *k_c, ulong k_other, ulong k_me) {
    if (k_is_current(k_c, k_other, k_me)) return !k_is_own(k_other, k_me);
    return k_other != 0 && k_is_foreign(k_c, k_other, k_me);
}

// Leaves the stamp of an access that others may make at the same time. The first stamp stays with
// the first group to get here. The second is of another group, or else of another work-item.
//
// Returns 0 if the pair says as much already. Then any race is found without this access.
static int k_share_global(private k_context *k_c, volatile global ulong *k_pair, ulong k_me) {
    ulong k_first = k_pair[0];
    if (k_first == 0 || !(k_is_foreign(k_c, k_first, k_me) || k_is_current(k_c, k_first, k_me))) {
        ulong k_seen = atom_cmpxchg(k_pair, k_first, k_me);
        if (k_seen == k_first) return 1;
        k_first = k_seen;
    }
    if (k_is_own(k_first, k_me)) return 0;
    ulong k_second = k_pair[k_BLOCK];
    if (k_is_current(k_c, k_second, k_me) || (k_second != 0 && k_is_foreign(k_c, k_first, k_second))) return 0;
    if (k_is_foreign(k_c, k_first, k_me)) return atom_xchg(k_pair + k_BLOCK, k_me) != k_me;
    return atom_cmpxchg(k_pair + k_BLOCK, k_second, k_me) == k_second;
}

// Leaves the stamp of a write, and returns that of a write of another value which it races with.
// The second stamp keeps a writer of the same value, whom the next write may race with.
static ulong k_claim_global(private k_context *k_c, volatile global ulong *k_pair, ulong k_me) {
    ulong k_first = atom_xchg(k_pair, k_me);
    if (k_first == 0) return 0;
    ulong k_second = k_pair[k_BLOCK];
    if (k_is_unordered(k_c, k_second, k_me) && k_differ(k_second, k_me)) return k_second;
    if (!k_is_unordered(k_c, k_first, k_me)) return 0;
    if (k_differ(k_first, k_me)) return k_first;
    if (k_second == 0 || !k_is_foreign(k_c, k_second, k_me)) k_pair[k_BLOCK] = k_first;
    return 0;
}

// A stamp of the pair that nothing orders with this access, or else 0.
static ulong k_clash_global(private k_context *k_c, volatile global ulong *k_pair, ulong k_me) {
    ulong k_first = k_pair[0];
    if (k_first == 0 || k_is_unordered(k_c, k_first, k_me)) return k_first;
    ulong k_second = k_pair[k_BLOCK];
    return k_is_unordered(k_c, k_second, k_me) ? k_second : 0;
}
