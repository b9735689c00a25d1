// Orders numbers of any type by their BITS, which are unsigned. Floats come as by IEEE 754's totalOrder.

#define SIGN ((BITS)1 << (8 * sizeof(BITS) - 1))

BITS ordered(BITS bits) {
#if IS_FLOAT
    return bits ^ (bits & SIGN ? (BITS)-1 : SIGN);
#elif IS_SIGNED
    return bits ^ SIGN;
#else
    return bits;
#endif
}
