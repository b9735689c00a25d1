// `T` is double where the device has it, and otherwise float.

/// `y = A x`. Row `i` of `A` is the entries from `starts[i]` up to `starts[i + 1]`.
///
/// The data decides what this reads, so no check before the launch can vouch for it. `launch`
/// guards those reads on the device.
kernel void multiply(global T *y, global const uint *starts, global const int *columns,
                     global const T *values, global const T *x) {
    size_t row = get_global_id(0);
    T sum = 0;
    for (uint entry = starts[row], end = starts[row + 1]; entry < end; entry++)
        sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}

/// Each group's share of the dot product of `a` and `b`. A group's size must be a power of two.
kernel void partial_dot(global T *shares, global const T *a, global const T *b, uint n, local T *sums) {
    size_t lane = get_local_id(0);
    T sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    sums[lane] = sum;
    for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < span) sums[lane] += sums[lane + span];
    }
    if (lane == 0) shares[get_group_id(0)] = sums[0];
}

/// `y = a x + b y`
kernel void combine(global T *y, T a, global const T *x, T b) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b * y[i];
}

/// `z = r / diagonal`, element by element.
kernel void precondition(global T *z, global const T *r, global const T *diagonal) {
    size_t i = get_global_id(0);
    z[i] = r[i] / diagonal[i];
}
