// Included before every kernel on Oclgrind. It turns what the simulator lets pass into a report: a
// write to a low address, which says what happened. oclgrind.rs knows the numbers.

#pragma clang diagnostic ignored "-Weverything"

#define HOSTILE_SIGNAL(address) (*(volatile global int *)address = 0)

// Clang's sanitizers call these.
void __ubsan_handle_divrem_overflow_minimal(void) { HOSTILE_SIGNAL(0x10); }
void __ubsan_handle_out_of_bounds_minimal(void) { HOSTILE_SIGNAL(0x20); }
void __ubsan_handle_float_cast_overflow_minimal(void) { HOSTILE_SIGNAL(0x40); }

#define OVERLOAD static __attribute__((overloadable))

// A built-in function's result is up to the driver, so it is spoilt.
static uint hostile_spoil(bool is_unspecified) {
    if (!is_unspecified) return 0;
    HOSTILE_SIGNAL(0x50);
    return 0x55555555;
}

OVERLOAD int hostile_mad24(int a, int b, int c) {
    bool fits = a >= -0x800000 && a < 0x800000 && b >= -0x800000 && b < 0x800000;
    return ((uint)a * b ^ hostile_spoil(!fits)) + c;
}
OVERLOAD uint hostile_mad24(uint a, uint b, uint c) { return (a * b ^ hostile_spoil((a | b) >> 24)) + c; }
OVERLOAD int hostile_mul24(int a, int b) { return hostile_mad24(a, b, 0); }
OVERLOAD uint hostile_mul24(uint a, uint b) { return hostile_mad24(a, b, 0u); }
#define mul24(...) hostile_mul24(__VA_ARGS__)
#define mad24(...) hostile_mad24(__VA_ARGS__)

#define CLAMP(T, ELEMENT, IS_CROSSED) \
    OVERLOAD T hostile_clamp(T x, T low, T high) { return clamp(x, low, high) ^ (T)((ELEMENT)hostile_spoil(IS_CROSSED)); }
#define CLAMPS(T) CLAMP(T, T, low > high) \
    CLAMP(T##2, T, any(low > high)) CLAMP(T##3, T, any(low > high)) CLAMP(T##4, T, any(low > high))
CLAMPS(char) CLAMPS(uchar) CLAMPS(short) CLAMPS(ushort) CLAMPS(int) CLAMPS(uint) CLAMPS(long) CLAMPS(ulong)
#define clamp(...) hostile_clamp(__VA_ARGS__)

// The simulator takes a pixel beside the image for one in the next row.
static bool hostile_is_within(int2 at, int2 size) {
    if (at.x >= 0 && at.y >= 0 && at.x < size.x && at.y < size.y) return true;
    HOSTILE_SIGNAL(0x20);
    return false;
}
OVERLOAD uint4 hostile_read(read_only image2d_t image, int2 at) {
    return hostile_is_within(at, get_image_dim(image)) ? read_imageui(image, at) : (uint4)(0);
}
OVERLOAD uint4 hostile_read(read_only image2d_t image, sampler_t sampler, int2 at) {
    return read_imageui(image, sampler, at);
}
OVERLOAD uint4 hostile_read(read_only image2d_t image, sampler_t sampler, float2 at) {
    hostile_spoil(!(fabs(at.x) < 1e6f && fabs(at.y) < 1e6f));
    return read_imageui(image, sampler, at);
}
static void hostile_write(write_only image2d_t image, int2 at, uint4 colour) {
    if (hostile_is_within(at, get_image_dim(image))) write_imageui(image, at, colour);
}
#define read_imageui(...) hostile_read(__VA_ARGS__)
#define write_imageui(...) hostile_write(__VA_ARGS__)
