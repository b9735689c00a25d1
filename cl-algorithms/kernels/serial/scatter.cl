// Moves each key to its place by one digit.

KERNEL scatter(global BITS *keys_out, global VALUE *values_out, global const BITS *keys, global const VALUE *values,
               global const INDEX *ends, uint shift, ulong share, ulong n) {
    INDEX next[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) next[digit] = start_of(digit, ends);
    ulong start = get_group_id(0) * share, end = min(start + share, n);
    for (ulong i = start; i < end; i++) {
        BITS key = keys[i];
        INDEX at = next[digit_of(key, shift)]++;
        keys_out[at] = key;
        WITH_VALUES(values_out[at] = values[i]);
    }
}
