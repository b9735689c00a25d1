// Computes each element from those of one input, or of two.

#ifdef Y
KERNEL map(global OUT *out, global const T *x, global const Y *y, ulong n) {
    IN_TILE(i, n) out[i] = compute(x[i], y[i]);
}
#else
KERNEL map(global OUT *out, global const T *x, ulong n) {
    IN_TILE(i, n) out[i] = compute(x[i]);
}
#endif
