"""Measures the time and memory that a command takes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """What a command and its children took."""

    wall: float
    cpu: float
    mebibytes: float


def run(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(
        time.perf_counter() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def best(costs: list[Cost]) -> Cost:
    """The least of each figure."""
    return Cost(*(min(column) for column in zip(*costs, strict=True)))
