kernel void pick(global float *out, global const float *table, global const int *index) {
    size_t item = get_global_id(0);
    out[item] = table[index[item]];
}

kernel void csr_times_vector(global float *product, global const uint *starts, global const uint *columns,
                             global const float *entries, global const float *vector) {
    size_t row = get_global_id(0);
    float total = 0;
    for (uint entry = starts[row]; entry < starts[row + 1]; entry++)
        total += entries[entry] * vector[columns[entry]];
    product[row] = total;
}

kernel void collect_positive(global int *list, global int *length, global const int *values) {
    if (values[get_global_id(0)] > 0)
        list[atomic_inc(length)] = 1;
}

kernel void line_length(global int *length, global const uchar *line) {
    global const uchar *cursor = line;
    while (*cursor != 10)
        cursor++;
    length[0] = cursor - line;
}

kernel void tone_curve(global float *levels, global const float *curve) {
    size_t item = get_global_id(0);
    levels[item] = curve[(int)(levels[item] * 15.f)];
}

void mark(global int *base, int offset) {
    base[offset] = 1;
}

kernel void mark_either(global int *small, global int *large, global const int *choice) {
    mark(choice[0] ? small + 1 : large, choice[1]);
}

kernel void count_in_group(global uint *counts, global const uint *keys) {
    local uint tally[8];
    uint lane = get_local_id(0);
    tally[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&tally[keys[lane]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[lane] = tally[lane];
}

kernel void push_then_peek(global int *last, global const int *pushes) {
    int pile[4], depth = 0;
    for (int value = 0; value < pushes[0]; value++)
        pile[depth++] = value;
    last[0] = pile[depth - 1];
}

kernel void quotient(global int *result, global const int *operands) {
    result[0] = operands[0] / operands[1];
}

kernel void add_mirrored(global int *sums, global const int *passes, local int *shared) {
    int lane = get_local_id(0);
    shared[lane] = lane;
    for (int pass = 0; pass < passes[lane]; pass++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int opposite = shared[7 - lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[lane] += opposite;
    }
    sums[lane] = shared[lane];
}

kernel void add_neighbours(global float *sums, global const float *field, global const uchar *solid) {
    int cell = get_global_id(0);
    if (!solid[cell])
        sums[cell] = field[cell - 1] + field[cell + 1];
}

kernel void count_hashes(global int *buckets, global const int *keys) {
    int hash = keys[get_global_id(0)] * 73856093;
    atomic_inc(&buckets[(uint)hash % 16]);
}

kernel void stage(global float *out, global const float *source, global const uint *length) {
    local float staged[16];
    event_t copied = async_work_group_copy(staged, source, length[0], 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = staged[get_local_id(0)];
}
