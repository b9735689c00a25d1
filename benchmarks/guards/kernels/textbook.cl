#define TILE 16

kernel void saxpy(global float *y, global const float *x, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void matmul_tiles(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += TILE) {
        a_tile[ly][lx] = a[y * n + t + lx];
        b_tile[ly][lx] = b[(t + ly) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ly][k] * b_tile[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = sum;
}

#define EACH 4

/// Each work-item keeps EACH by EACH sums in registers.
kernel void matmul_register_tiles(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[TILE * EACH][TILE], b_tile[TILE][TILE * EACH];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * TILE * EACH, top = get_group_id(1) * TILE * EACH;
    float sums[EACH][EACH], row[EACH];
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            sums[i][j] = 0;

    for (int t = 0; t < n / TILE; t++) {
        for (int i = 0; i < EACH; i++) {
            a_tile[ly + i * TILE][lx] = a[(top + ly + i * TILE) * n + t * TILE + lx];
            b_tile[ly][lx + i * TILE] = b[(t * TILE + ly) * n + left + lx + i * TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) {
            for (int j = 0; j < EACH; j++)
                row[j] = b_tile[k][lx + j * TILE];
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += a_tile[ly + i * TILE][k] * row[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + ly + i * TILE) * n + left + lx + j * TILE] = sums[i][j];
}

/// Leaves the group's total of `value` in `sums[0]`.
void sum_group(local float *sums, float value) {
    uint lane = get_local_id(0);
    sums[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint span = get_local_size(0) / 2; span > 0; span >>= 1) {
        if (lane < span) sums[lane] += sums[lane + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/// One group for each row.
kernel void matrix_times_vector(global float *y, global const float *matrix, global const float *x, uint n,
                                local float *sums) {
    global const float *row = matrix + get_group_id(0) * n;
    float sum = 0;
    for (uint j = get_local_id(0); j < n; j += get_local_size(0))
        sum += row[j] * x[j];
    sum_group(sums, sum);
    if (get_local_id(0) == 0) y[get_group_id(0)] = sums[0];
}

kernel void sum_tree(global float *totals, global const float *x, uint n, local float *sums) {
    float sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += x[i];
    sum_group(sums, sum);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = sums[0];
}

kernel void sum_interleaved(global float *totals, global const float *x, local float *sums) {
    uint lane = get_local_id(0);
    sums[lane] = x[get_global_id(0)];
    for (uint span = 1; span < get_local_size(0); span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane % (2 * span) == 0) sums[lane] += sums[lane + span];
    }
    if (lane == 0) totals[get_group_id(0)] = sums[0];
}

/// The prefix sums within each group. The two halves of `sums` take turns.
kernel void scan_by_doubling(global float *out, global const float *x, local float *sums) {
    int lane = get_local_id(0), size = get_local_size(0), from = 0;
    sums[lane] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = 1; span < size; span *= 2) {
        float sum = sums[from * size + lane];
        if (lane >= span) sum += sums[from * size + lane - span];
        from = 1 - from;
        sums[from * size + lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[from * size + lane];
}

/// Each group sorts two keys for each of its work-items.
kernel void bitonic_sort(global float *out, global const float *x, local float *keys) {
    uint lane = get_local_id(0), size = get_local_size(0), first = get_group_id(0) * 2 * size + lane;
    keys[lane] = x[first];
    keys[lane + size] = x[first + size];
    for (uint run = 1; run <= size; run <<= 1) {
        for (uint stride = run; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = 2 * lane - (lane & (stride - 1));
            float a = keys[low], b = keys[low + stride];
            if ((a > b) == ((lane & run) == 0)) {
                keys[low] = b;
                keys[low + stride] = a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first] = keys[lane];
    out[first + size] = keys[lane + size];
}

kernel void stencil_3d(global float *out, global const float *in, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    int i = (z * ny + y) * nx + x;
    out[i] = 0.4f * in[i]
           + 0.1f * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny]);
}

/// A five-point stencil on a tile with a halo.
kernel void stencil_tiles(global float *out, global const float *in, int width, int height) {
    local float tile[TILE + 2][TILE + 2];
    int x = get_global_id(0), y = get_global_id(1), u = get_local_id(0) + 1, v = get_local_id(1) + 1;
    tile[v][u] = in[y * width + x];
    if (u == 1) tile[v][0] = in[y * width + max(x - 1, 0)];
    if (u == TILE) tile[v][TILE + 1] = in[y * width + min(x + 1, width - 1)];
    if (v == 1) tile[0][u] = in[max(y - 1, 0) * width + x];
    if (v == TILE) tile[TILE + 1][u] = in[min(y + 1, height - 1) * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * width + x] = 0.25f * (tile[v][u - 1] + tile[v][u + 1] + tile[v - 1][u] + tile[v + 1][u]);
}
