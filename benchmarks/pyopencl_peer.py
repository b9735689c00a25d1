"""Times PyOpenCL as `cl-benchmark-algorithms` times cl-algorithms, which runs this.

usage: pyopencl_peer.py DEVICE LENGTH BATCH ROUNDS
"""

import statistics
import sys
import time
from collections.abc import Callable
from importlib import import_module

# They are loaded by name, so that checking this file's types does not need them.
numpy = import_module("numpy")
cl = import_module("pyopencl")
algorithm, array, clrandom, scan, tools = (
    import_module(f"pyopencl.{name}")
    for name in ("algorithm", "array", "clrandom", "scan", "tools")
)


def main(name: str, length: int, batch: int, rounds: int) -> None:
    devices = [device for each in cl.get_platforms() for device in each.get_devices()]
    context = cl.Context([next(each for each in devices if each.name.strip() == name)])
    queue = cl.CommandQueue(context)
    # A pool spares it from allocating in each call.
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    data = numpy.random.default_rng(1).integers(0, 2**32, length, numpy.uint32)
    x, out, values = (array.to_device(queue, data, allocator=pool) for _ in range(3))
    floats = array.empty(queue, length, numpy.float32)

    def measure(name: str, calls: int, work: Callable[[], object]) -> None:
        times = []
        for _ in range(rounds + 1):
            queue.finish()
            start = time.perf_counter()
            for _ in range(calls):
                work()
            queue.finish()
            times.append(time.perf_counter() - start)
        print(name, statistics.median(times[1:]) / calls)

    running_sum = scan.InclusiveScanKernel(context, numpy.uint32, "a+b", "0")
    sort = algorithm.RadixSort(context, "uint *keys", "keys[i]", ["keys"])
    sort_pairs = algorithm.RadixSort(
        context, "uint *keys, uint *values", "keys[i]", ["keys", "values"]
    )
    philox = clrandom.PhiloxGenerator(context, seed=1)
    measure("copy", batch, lambda: cl.enqueue_copy(queue, out.data, x.data))
    measure("sum", batch, lambda: array.sum(x))
    measure("scan", batch, lambda: running_sum(x, out, allocator=pool))
    measure("select", batch, lambda: algorithm.copy_if(x, "ary[i] & 1")[1].get())
    measure("sort", 1, lambda: sort(x, key_bits=32, allocator=pool))
    measure(
        "sort_by_key", 1, lambda: sort_pairs(x, values, key_bits=32, allocator=pool)
    )
    measure("uniform", batch, lambda: philox.fill_uniform(floats))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
