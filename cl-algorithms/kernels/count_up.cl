// Sets each element to its index.

KERNEL run(global T *out, ulong n) {
    IN_TILE(i, n) out[i] = i;
}
