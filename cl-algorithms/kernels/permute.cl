// Moves values of any size, which each have `words` of the type T, to where their indices were sorted.

KERNEL permute(global T *out, global const T *values, global const INDEX *order, ulong words, ulong n) {
    IN_TILE(i, n) out[i] = values[order[i / words] * words + i % words];
}
