// Counts the keys with each digit. `share` is a multiple of TILE.

KERNEL count_digits(global INDEX *counts, global const BITS *keys, uint shift, ulong share, ulong n) {
    local uint own[DIGITS];
    for (uint digit = lane(); digit < DIGITS; digit += GROUP) own[digit] = 0;
    SYNC;
    ulong first = get_group_id(0) * share, end = min(first + share, n);
    for (ulong start = first; start < end; start += TILE) {
        BITS loaded[ITEMS];
        EACH(k) loaded[k] = start + striped(k) < n ? keys[start + striped(k)] : 0;
        EACH(k) if (start + striped(k) < n) atomic_inc(&own[digit_of(loaded[k], shift)]);
    }
    SYNC;
    for (uint digit = lane(); digit < DIGITS; digit += GROUP) counts[cell(digit)] = own[digit];
}
