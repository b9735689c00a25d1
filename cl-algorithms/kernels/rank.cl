// Turns the search for the first least or greatest element into that for the least of some pairs.

// What is sought has the least rank. A NaN has the greatest, and the two zeros have the same.
ulong rank(T x, bool seeks_greatest) {
    BITS place = ordered(x == 0 ? 0 : PASTE(as_, BITS)(x));
#if IS_FLOAT
    if (isnan(x)) return ULONG_MAX;
#endif
    return (BITS)(seeks_greatest ? ~place : place);
}
