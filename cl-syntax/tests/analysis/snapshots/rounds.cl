kernel void rounds(global const int *count, local int *sum) {
    for (int round = 0; round < count[0]; round++) {
        if (get_local_id(0) == 0) sum[0]++;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
