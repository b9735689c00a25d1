// `T` is float or double, and ROWS and COLUMNS are numbers. Rust chooses them when it builds this.

/// `c = a * b` for `n` by `n` matrices, where `n` is a multiple of ROWS and of COLUMNS.
///
/// Each work-item computes a block of ROWS by COLUMNS. A larger block loads less for each
/// multiplication, but needs more registers and leaves fewer work-items.
kernel void matmul(global T *c, global const T *a, global const T *b, uint n) {
    size_t column = get_global_id(0) * COLUMNS, row = get_global_id(1) * ROWS;
    if (column + COLUMNS > n || row + ROWS > n) return;

    T sum[ROWS][COLUMNS] = {{0}};
    for (size_t k = 0; k < n; k++) {
        #pragma unroll
        for (int y = 0; y < ROWS; y++)
            #pragma unroll
            for (int x = 0; x < COLUMNS; x++)
                sum[y][x] += a[(row + y) * n + k] * b[k * n + column + x];
    }
    #pragma unroll
    for (int y = 0; y < ROWS; y++)
        #pragma unroll
        for (int x = 0; x < COLUMNS; x++)
            c[(row + y) * n + column + x] = sum[y][x];
}
