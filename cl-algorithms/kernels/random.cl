// Fills each block of 16 bytes from Philox, with the block's index as the counter and the seed as the key.

#define PER_BLOCK (16 / sizeof(T))

// The bits of a block's element `k`, whatever the device's byte order.
BITS bits_of(uint4 block, uint k) {
    uint at = k * 8 * sizeof(T);
    ulong word = at < 64 ? upsample(block.y, block.x) : upsample(block.w, block.z);
    return word >> at % 64;
}

T uniform_of(uint4 block, uint k) {
#if IS_FLOAT
    // As many bits as a float holds, so that nothing is rounded.
    uint kept = sizeof(T) == 4 ? 24 : 53;
    return (T)(BITS)(bits_of(block, k) >> (8 * sizeof(T) - kept)) * (sizeof(T) == 4 ? 0x1p-24f : 0x1p-53f);
#else
    return bits_of(block, k);
#endif
}

#if NORMAL
// By Box and Muller's method, from two neighbours.
T draw(uint4 block, uint k) {
    T radius = sqrt(-2 * log(1 - uniform_of(block, k & ~1))), turn = 2 * uniform_of(block, k | 1);
    return radius * (k & 1 ? sinpi(turn) : cospi(turn));
}
#else
#define draw uniform_of
#endif

KERNEL random(global T *out, ulong seed, ulong blocks, ulong n) {
    IN_TILE(i, blocks) {
        uint4 block = philox((uint4)((uint)i, (uint)(i >> 32), 0, 0), (uint2)((uint)seed, (uint)(seed >> 32)));
#pragma unroll
        for (uint k = 0; k < PER_BLOCK; k++)
            if (i * PER_BLOCK + k < n) out[i * PER_BLOCK + k] = draw(block, k);
    }
}
