#!/usr/bin/env python3
"""Times the first `cargo build` of a package that needs only cl-runtime, against opencl3.

usage: benchmarks/cold_build.py [ROUNDS]

Like a user's, each package has cargo's default profile and no lock file. Downloads are not timed.
Cargo compiles a dependency by `path` incrementally, which is slower the first time, and one from
git or a registry not, so both ways are timed.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from cost import Cost, best, run

RUNTIME = Path(__file__).resolve().parent.parent / "cl-runtime"
OURS = f"cl-runtime = {{ path = '{RUNTIME}' }}\n"
DEPENDENCIES = {
    "opencl3": "opencl3 = '=0.12.4'\n",
    "cl-runtime": f"{OURS}[profile.dev.package.'*']\nincremental = false\n",
    "cl-runtime by path": OURS,
}


def write_package(folder: Path, dependencies: str) -> None:
    (folder / "src").mkdir(parents=True)
    (folder / "src/main.rs").write_text("fn main() {}\n")
    (folder / "Cargo.toml").write_text(
        "[package]\nname = 'cold-build'\nedition = '2024'\n[workspace]\n"
        f"[dependencies]\n{dependencies}"
    )
    run(["cargo", "fetch", "--quiet"], folder)


def build(folder: Path) -> Cost:
    cost = run(["cargo", "build", "--quiet", "--target-dir", "target"], folder)
    shutil.rmtree(folder / "target")
    return cost


def main() -> None:
    if not all(argument.isdigit() for argument in sys.argv[1:]):
        sys.exit(__doc__)
    rounds = max(1, int(sys.argv[1])) if len(sys.argv) > 1 else 3
    costs: dict[str, list[Cost]] = {name: [] for name in DEPENDENCIES}
    with tempfile.TemporaryDirectory() as scratch:
        for name, dependencies in DEPENDENCIES.items():
            write_package(Path(scratch, name), dependencies)
        # Taking turns spreads other load over them all.
        for _ in range(rounds):
            for name in costs:
                costs[name].append(build(Path(scratch, name)))

    peer = best(costs["opencl3"])
    for name in costs:
        wall, cpu, _ = best(costs[name])
        print(
            f"{name:20} {wall:5.1f} s ({wall / peer.wall:.1f}x), "
            f"{cpu:5.1f} s of CPU ({cpu / peer.cpu:.1f}x)"
        )


if __name__ == "__main__":
    main()
