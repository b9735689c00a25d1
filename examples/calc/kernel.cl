// Sets each channel of each pixel to an expression that is given at run time.

float4 at(read_only image2d_t picture, int x, int y) {
    int2 last = get_image_dim(picture) - 1;
    return read_imagef(picture, clamp((int2)(x, y), (int2)0, last));
}

float channel(float4 pixel, int c) {
    return c == 0 ? pixel.x : c == 1 ? pixel.y : pixel.z;
}

// The same channel of a pixel nearby.
#define near(dx, dy) channel(at(picture, x + (dx), y + (dy)), c)

float evaluate(read_only image2d_t picture, int x, int y, int c) {
    float4 pixel = at(picture, x, y);
    float v = channel(pixel, c), r = pixel.x, g = pixel.y, b = pixel.z, a = pixel.w;
    int w = get_image_width(picture), h = get_image_height(picture);
    RETURN_EXPRESSION
}

kernel void calc(write_only image2d_t result, read_only image2d_t picture) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 pixel = (float4)(evaluate(picture, x, y, 0), evaluate(picture, x, y, 1), evaluate(picture, x, y, 2),
                            at(picture, x, y).w);
    write_imagef(result, (int2)(x, y), pixel);
}
