kernel void sum_pairs(global int *total, local int *partial) {
    uint lane = get_local_id(0);
    partial[lane] = 1;
    for (uint span = 1; span < get_local_size(0); span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane % (2 * span) == 0)
            partial[lane] += partial[lane + span];
    }
    if (lane == 0)
        total[0] = partial[0];
}

kernel void keep_larger(global float *keys, uint distance) {
    uint pair = get_global_id(0), low = 2 * pair - (pair & (distance - 1));
    keys[low] = fmax(keys[low], keys[low + distance]);
}

kernel void build_sum_tree(global int *out, local int *tree) {
    uint lane = get_local_id(0), spacing = 1;
    tree[2 * lane] = tree[2 * lane + 1] = 1;
    for (uint active = get_local_size(0); active > 0; active >>= 1, spacing *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active)
            tree[spacing * (2 * lane + 2) - 1] += tree[spacing * (2 * lane + 1) - 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] = tree[2 * lane + 1];
}

kernel void paint_two_rows(global uchar *bytes, int row_bytes) {
    int row = get_global_id(1) * 2, byte = row * row_bytes + get_global_id(0) * 4;
    for (int pass = 0; pass < 2; pass++) {
        if (row < 4) {
            *(global float *)(bytes + byte) = 1;
            row++;
            byte += row_bytes;
        }
    }
}

kernel void wait_in_full_eights(global int *ids, int count) {
    int item = get_global_id(0);
    if (item < count / 8 * 8)
        barrier(CLK_LOCAL_MEM_FENCE);
    ids[item] = item;
}

kernel void lower_bound(global uint *position, global const float *sorted, uint count, float wanted) {
    uint first = 0, end = count;
    while (first < end) {
        uint middle = (first + end) / 2;
        if (sorted[middle] < wanted)
            first = middle + 1;
        else
            end = middle;
    }
    position[0] = first;
}

kernel void fill_registers(global float *out) {
    float block[8];
    for (int column = 0; column < 2; column++)
        for (int row = 0; row < 4; row++)
            block[row * 2 + column] = row;
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 2; column++) {
            block[row * 4 + column] += 1;
            block[row * 4 + 2 + column] += 2;
        }
    }
    out[0] = block[7];
}
