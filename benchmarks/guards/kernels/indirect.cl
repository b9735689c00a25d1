kernel void sparse_product(global float *y, global const uint *starts, global const uint *columns,
                           global const float *values, global const float *x, uint rows) {
    uint row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (uint j = starts[row]; j < starts[row + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[row] = sum;
}

kernel void gather(global float *out, global const float *x, global const uint *index, uint n) {
    size_t i = get_global_id(0);
    if (i < n) out[i] = x[index[i]];
}

/// Each group counts in local memory, and then adds its counts to `bins`.
kernel void histogram(global uint *bins, uint count, global const uint *keys, uint n, local uint *own) {
    for (uint bin = get_local_id(0); bin < count; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&own[keys[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < count; bin += get_local_size(0))
        atomic_add(&bins[bin], own[bin]);
}

kernel void binary_search(global uint *positions, global const float *sorted, uint n, global const float *wanted) {
    size_t i = get_global_id(0);
    float key = wanted[i];
    uint low = 0, high = n;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    positions[i] = low;
}

/// Gives the next depth to each new neighbour of the nodes at `level`. A depth of 0 is unvisited.
kernel void visit_level(global uint *depth, global const uint *starts, global const uint *edges, uint level) {
    size_t node = get_global_id(0);
    if (depth[node] != level) return;
    for (uint j = starts[node], end = starts[node + 1]; j < end; j++) {
        uint neighbour = edges[j];
        if (depth[neighbour] == 0) depth[neighbour] = level + 1;
    }
}
