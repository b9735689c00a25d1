kernel void gather(global int *out, global const int *x, global const float *at, int by) {
    size_t i = get_global_id(0);
    out[i] = x[(int)at[i]] / by + 1;
}
