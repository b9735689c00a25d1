// Sampled reads need no care at the borders: the host's sampler repeats the outermost pixels.

/// Scales each colour by its alpha, so that invisible pixels add nothing to the blur.
kernel void premultiply(write_only image2d_t out, read_only image2d_t in, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixel = read_imagef(in, sampler, at);
    write_imagef(out, at, (float4)(pixel.xyz * pixel.w, pixel.w));
}

/// Blurs along the direction `step`, with `2 * radius + 1` weights.
kernel void blur(write_only image2d_t out, read_only image2d_t in, sampler_t sampler,
                 constant float *weights, int radius, int2 step) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int i = -radius; i <= radius; i++)
        sum += weights[i + radius] * read_imagef(in, sampler, at + i * step);
    write_imagef(out, at, sum);
}

/// Draws edges on black, in the picture's own colours. Their strength is the Sobel gradient.
kernel void edges(write_only image2d_t out, read_only image2d_t in, sampler_t sampler, float gain) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 dx = 0, dy = 0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float4 pixel = read_imagef(in, sampler, at + (int2)(x, y));
            dx += (float)(x * (2 - y * y)) * pixel;
            dy += (float)(y * (2 - x * x)) * pixel;
        }
    }
    float strength = fmin(gain * sqrt(dot(dx, dx) + dot(dy, dy)), 1.0f);

    // The tint's brightest channel is 1, so the result's brightest channel is the strength.
    float3 tint = read_imagef(in, sampler, at).xyz + 0.02f;
    tint /= fmax(tint.x, fmax(tint.y, tint.z));
    write_imagef(out, at, (float4)(strength * tint, 1.0f));
}
