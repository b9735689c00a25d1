// Times CUB as the benchmark times cl-algorithms. usage: cub LENGTH BATCH ROUNDS

#include <cub/cub.cuh>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

struct IsOdd {
    __device__ bool operator()(unsigned x) const { return x & 1; }
};

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

// `work` takes scratch memory and its size. Given none, it only says how much it needs.
template <class Work> static void measure(const char *name, int calls, int rounds, Work work) {
    size_t bytes = 1;
    void *scratch = nullptr;
    check(work(scratch, bytes));
    check(cudaMalloc(&scratch, bytes));
    std::vector<double> times;
    for (int round = 0; round <= rounds; round++) {
        check(cudaDeviceSynchronize());
        auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; call++) check(work(scratch, bytes));
        check(cudaDeviceSynchronize());
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin() + 1, times.end());
    printf("%s %.9f\n", name, times[1 + rounds / 2] / calls);
    check(cudaFree(scratch));
}

int main(int, char **arguments) {
    int n = atoi(arguments[1]), batch = atoi(arguments[2]), rounds = atoi(arguments[3]);
    std::vector<unsigned> data(n);
    std::generate(data.begin(), data.end(), std::mt19937(1));
    size_t size = n * sizeof(unsigned);
    unsigned *x, *out, *values, *values_out;
    for (auto buffer : {&x, &out, &values, &values_out}) {
        check(cudaMalloc(buffer, size));
        check(cudaMemcpy(*buffer, data.data(), size, cudaMemcpyHostToDevice));
    }
    using namespace cub;
    measure("copy", batch, rounds, [&](void *, size_t &) { return cudaMemcpyAsync(out, x, size, cudaMemcpyDeviceToDevice); });
    measure("sum", batch, rounds, [&](void *at, size_t &bytes) { return DeviceReduce::Sum(at, bytes, x, out, n); });
    measure("scan", batch, rounds, [&](void *at, size_t &bytes) { return DeviceScan::InclusiveSum(at, bytes, x, out, n); });
    measure("select", batch, rounds, [&](void *at, size_t &bytes) { return DeviceSelect::If(at, bytes, x, out, values_out, n, IsOdd()); });
    measure("sort", 1, rounds, [&](void *at, size_t &bytes) { return DeviceRadixSort::SortKeys(at, bytes, x, out, n); });
    measure("sort_by_key", 1, rounds, [&](void *at, size_t &bytes) {
        return DeviceRadixSort::SortPairs(at, bytes, x, out, values, values_out, n);
    });
}
