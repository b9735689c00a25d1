/// A star, or the core of a galaxy. Rust gets this struct too, padding and all.
typedef struct {
    float3 position;
    float3 velocity;
    float mass;
    uchar4 colour;
} Body;

/// The square of the distance within which gravity fades, so that close passes stay gentle.
#define SOFTENING 0.01f

/// Accelerates each of `n` bodies towards the first `massive` of them, for the time `dt`.
kernel void kick(global Body *bodies, uint n, uint massive, float dt, local float4 *tile) {
    size_t i = get_global_id(0), lane = get_local_id(0), width = get_local_size(0);
    float3 here = i < n ? bodies[i].position : (float3)(0);
    float3 pull = 0;

    // Every work-item needs every massive body. So a group fetches them together, one tile at a
    // time, into its fast local memory.
    for (size_t first = 0; first < massive; first += width) {
        size_t j = first + lane;
        tile[lane] = j < massive ? (float4)(bodies[j].position, bodies[j].mass) : (float4)(0);
        barrier(CLK_LOCAL_MEM_FENCE);

        for (size_t k = 0; k < width; k++) {
            float3 towards = tile[k].xyz - here;
            float nearness = rsqrt(dot(towards, towards) + SOFTENING);
            pull += tile[k].w * nearness * nearness * nearness * towards;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) bodies[i].velocity += dt * pull;
}

/// Moves each body for the time `dt`.
kernel void drift(global Body *bodies, float dt) {
    size_t i = get_global_id(0);
    bodies[i].position += dt * bodies[i].velocity;
}

/// Adds each body's colour to the red, green and blue counts of the pixel that it lies in.
kernel void expose(global uint *light, int width, int height, global const Body *bodies, float zoom) {
    size_t i = get_global_id(0);
    int x = convert_int_sat_rtn(0.5f * width + zoom * bodies[i].position.x);
    int y = convert_int_sat_rtn(0.5f * height - zoom * bodies[i].position.y);
    // This guard is what lets `launch` prove that the writes stay inside `light`.
    if (x < 0 || x >= width || y < 0 || y >= height) return;

    uchar4 colour = bodies[i].colour;
    global uint *pixel = light + 3 * (y * width + x);
    atomic_add(pixel, colour.x);
    atomic_add(pixel + 1, colour.y);
    atomic_add(pixel + 2, colour.z);
}

/// Turns the counts into a picture, with a glow around each star.
kernel void develop(write_only image2d_t out, global const uint *light, int width, int height, float exposure) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 sum = 0;
    for (int v = max(y - 8, 0); v <= min(y + 8, height - 1); v++) {
        for (int u = max(x - 8, 0); u <= min(x + 8, width - 1); u++) {
            float distance2 = (u - x) * (u - x) + (v - y) * (v - y);
            float glow = 1 / (1 + 4 * distance2 * distance2) + 0.06f * fmax(1 - distance2 / 64, 0.0f) / (1 + distance2 / 8);
            sum += glow * convert_float3(vload3(v * width + u, light));
        }
    }
    sum *= exposure;
    sum += 0.02f * (sum.x + sum.y + sum.z); // The brightest parts burn out to white.
    float3 night = (float3)(0.01f, 0.012f, 0.03f);
    write_imagef(out, (int2)(x, y), (float4)(night + pow(sum / (1 + sum), (float3)(0.75f)), 1.0f));
}
