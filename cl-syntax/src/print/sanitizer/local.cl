// The functions of `global.cl`, for a pair of stamps in local memory. No other group gets here, so only
// current stamps count, and the second is current only if the first is.

static int k_is_rival(private k_context *k_c, ulong k_other, ulong k_me) {
    return k_is_current(k_c, k_other, k_me) & !k_is_own(k_other, k_me);
}

// `atom_xchg`, which need not be atomic where work-items take turns. `volatile` is essential: it keeps
// the driver from turning its loop over work-items into vectors.
static ulong k_swap(volatile local ulong *k_stamp, ulong k_me) {
    if (!k_TAKES_TURNS) return atom_xchg(k_stamp, k_me);
    ulong k_old = *k_stamp;
    *k_stamp = k_me;
    return k_old;
}

// The same for `atom_cmpxchg` of a stamp that has just been loaded.
static ulong k_replace(volatile local ulong *k_stamp, ulong k_old, ulong k_me) {
    if (!k_TAKES_TURNS) return atom_cmpxchg(k_stamp, k_old, k_me);
    *k_stamp = k_me;
    return k_old;
}

static int k_share_local(private k_context *k_c, volatile local ulong *k_pair, ulong k_me) {
    ulong k_first = k_pair[0];
    if (!k_is_current(k_c, k_first, k_me)) {
        ulong k_seen = k_replace(k_pair, k_first, k_me);
        if (k_seen == k_first) return 1;
        k_first = k_seen;
    }
    if (k_is_own(k_first, k_me) || k_is_current(k_c, k_pair[k_BLOCK], k_me)) return 0;
    return k_swap(k_pair + k_BLOCK, k_me) != k_me;
}

static ulong k_claim_local(private k_context *k_c, volatile local ulong *k_pair, ulong k_me) {
    ulong k_first = k_swap(k_pair, k_me);
    if (!k_is_current(k_c, k_first, k_me)) return 0;
    ulong k_second = k_pair[k_BLOCK];
    if (k_is_rival(k_c, k_second, k_me) && k_differ(k_second, k_me)) return k_second;
    if (k_is_own(k_first, k_me)) return 0;
    if (k_differ(k_first, k_me)) return k_first;
    k_pair[k_BLOCK] = k_first;
    return 0;
}

static ulong k_clash_local(private k_context *k_c, volatile local ulong *k_pair, ulong k_me) {
    ulong k_other = k_pair[0];
    if (k_is_own(k_other, k_me)) k_other = k_pair[k_BLOCK];
    return k_is_rival(k_c, k_other, k_me) ? k_other : 0;
}
