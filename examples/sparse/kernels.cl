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

/// `y = a x + b y`
kernel void combine(global T *y, T a, global const T *x, T b) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b * y[i];
}
