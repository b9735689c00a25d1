// Included before every kernel. It makes Oclgrind as unkind as the specification lets a driver be.

#pragma clang diagnostic ignored "-Weverything"

// Clang calls this before a division by zero, which Oclgrind itself lets pass.
void __ubsan_handle_divrem_overflow_minimal(void) { *(volatile global int *)8 = 0; }

#define OVERLOAD static __attribute__((overloadable))

// Outside 24 bits the product is up to the driver.
OVERLOAD int hostile_mul24(int a, int b) {
    bool fits = a >= -0x800000 && a < 0x800000 && b >= -0x800000 && b < 0x800000;
    return (uint)a * b ^ (fits ? 0 : 0x55555555);
}
OVERLOAD uint hostile_mul24(uint a, uint b) { return a * b ^ ((a | b) < 0x1000000 ? 0 : 0x55555555); }
#define mul24(a, b) hostile_mul24(a, b)
#define mad24(a, b, c) (hostile_mul24(a, b) + (c))

// With its limits the wrong way round, the result is undefined.
#define CLAMP(T) \
    OVERLOAD T hostile_clamp(T x, T low, T high) { return low > high ? (T)(x ^ (T)0x55) : clamp(x, low, high); }
#define CLAMPS(T) CLAMP(T) CLAMP(T##2) CLAMP(T##3) CLAMP(T##4)
CLAMPS(char) CLAMPS(uchar) CLAMPS(short) CLAMPS(ushort) CLAMPS(int) CLAMPS(uint) CLAMPS(long) CLAMPS(ulong)
#define clamp(x, low, high) hostile_clamp(x, low, high)
