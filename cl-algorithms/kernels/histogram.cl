// Counts the elements in each bin. Bin `b` has those from `edges[b]` up to the next edge, or to `high`.
//
// Each group takes `share` elements. With OWN_BINS, it counts in that many bins of its own first.

// `scale` only guesses, so its rounding changes no result.
uint bin_of(T x, global const T *edges, uint bins, float scale) {
#if IS_FLOAT
    float past = x - edges[0];
#else
    float past = (BITS)((BITS)x - (BITS)edges[0]);
#endif
    uint low = min((uint)(past * scale), bins - 1);
    if (edges[low] <= x && (low == bins - 1 || x < edges[low + 1])) return low;
    low = 0;
    for (uint high = bins; high - low > 1;) {
        uint middle = low + (high - low) / 2;
        if (edges[middle] <= x) low = middle;
        else high = middle;
    }
    return low;
}

void add(global uint *count, uint more, global uint *overflowed) {
    if (atomic_add(count, more) > UINT_MAX - more) atomic_or(overflowed, 1);
}

KERNEL histogram(global uint *counts, global uint *overflowed, global const T *x, global const T *edges,
                 uint bins, T high, uint has_high, float scale, ulong share, ulong n) {
#ifdef OWN_BINS
#if GROUP == 1
    uint own[OWN_BINS];
#define COUNT(bin) own[bin]++
#else
    local uint own[OWN_BINS];
#define COUNT(bin) atomic_inc(&own[bin])
#endif
    for (uint bin = lane(); bin < OWN_BINS; bin += GROUP) own[bin] = 0;
    SYNC;
#else
#define COUNT(bin) add(&counts[bin], 1, overflowed)
#endif

    ulong start = get_group_id(0) * share, end = min(start + share, n);
    T low = edges[0];
    for (ulong i = start + lane(); i < end; i += GROUP)
        if (low <= x[i] && (has_high ? x[i] <= high : x[i] < high)) COUNT(bin_of(x[i], edges, bins, scale));

#ifdef OWN_BINS
    SYNC;
    for (uint bin = lane(); bin < bins && bin < OWN_BINS; bin += GROUP)
        if (own[bin]) add(&counts[bin], own[bin], overflowed);
#endif
}
