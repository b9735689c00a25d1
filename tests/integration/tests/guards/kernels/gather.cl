// The tests name the lines of this file.

/// `out[i] = x[index[i]]`
kernel void gather(global float *out, global const float *x, global const int *index) {
    size_t i = get_global_id(0);
    int at = index[i];
    out[i] = x[at];
}

kernel void twice(global float *out, global const float *x) {
    out[get_global_id(0)] = 2 * x[get_global_id(0)];
}

kernel void mark_both(global float *first, global float *second, global const int *index) {
    first[index[0]] = 1;
    second[index[1]] = 1;
}
