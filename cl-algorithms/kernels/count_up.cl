// Sets each element to its index.

KERNEL count_up(global T *out, ulong n) {
    IN_TILE(i, n) out[i] = i;
}
