// Counts the keys with each digit.

KERNEL count_digits(global INDEX *counts, global const BITS *keys, uint shift, ulong share, ulong n) {
    INDEX own[DIGITS] = {0};
    ulong start = get_group_id(0) * share, end = min(start + share, n);
    for (ulong i = start; i < end; i++) own[digit_of(keys[i], shift)]++;
    for (uint digit = 0; digit < DIGITS; digit++) counts[cell(digit)] = own[digit];
}
