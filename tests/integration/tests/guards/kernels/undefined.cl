kernel void narrow_floats(global int *cells, global const float *samples) {
    uchar4 bytes = convert_uchar4(vload4(0, samples));
    cells[bytes.x] = 1;
    cells[bytes.y] = 1;
    cells[bytes.z] = 1;
    cells[bytes.w] = 1;
}

kernel void branch_on_infinity(global int *cells, global const float *sign, uint cell) {
    if (cell >= 16) {
        if (sign[0] * INFINITY > 0)
            cells[0] = 1;
        else
            cells[1] = 2;
    } else {
        cells[cell] = 1;
    }
}

kernel void index_by_magnitude(global int *cells, global const int *value, int count) {
    int magnitude = abs(value[0]);
    if (magnitude >= 0 && magnitude < count)
        cells[magnitude] = 1;
}

int overwrite(int *restrict first, int *restrict second) {
    *first = 1000;
    *second = 0;
    return *first;
}

kernel void alias_restricted(global int *cells) {
    int both;
    cells[overwrite(&both, &both)] = 1;
}

kernel void test_a_nonnull(global int *cells, global const int *optional __attribute__((nonnull))) {
    if (optional)
        cells[1000] = 1;
}

// It is large enough to be returned through a hidden pointer.
typedef struct {
    int index;
    int rest[8];
} Large;

Large blank(Large *other) {
    Large result = {0};
    other->index = 1000;
    return result;
}

kernel void alias_the_result(global int *cells) {
    Large large = blank(&large);
    cells[large.index] = 1;
}

// PoCL defines `step` as `_cl_step`.
kernel void shadow_by_macro(global int *cells) {
    int step = 0;
    {
        int _cl_step = 1000;
        cells[step] = 1;
    }
}

typedef struct __attribute__((packed)) {
    char skipped[3];
    int straddling;
} Skewed;

constant int fours[2] = {4, 4};

kernel void straddle_constants(global int *cells) {
    cells[((constant Skewed *)fours)->straddling] = 1;
}

kernel void return_in_both_arms(global int *cells, int mode) {
    size_t lane = get_local_id(0);
    if (mode > 1) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (lane >= 16)
            return;
    } else if (lane >= 16) {
        return;
    }
    cells[lane] = 1;
}

kernel void print_99_digits(global const float *real, int whole) {
    printf("%.99d %f\n", whole, real[0]);
}
