#!/usr/bin/env python3
"""Times `cargo check` on darktable's basic.cl against clang, and on ten times the source.

usage: benchmarks/compile_time.py [ROUNDS]

It needs clang-15, and the darktable package that this unpacks under target/debian:
cargo check -p real-kernels --features corpus
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cost import Cost, best, run

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "target/debian/darktable/usr/share/darktable/kernels"
PROJECT = ROOT / "target/compile-time"
CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-fsyntax-only", "-w"]


def declared(node: dict[str, Any]) -> Iterator[str]:
    """The names that a translation unit declares at program scope."""
    for child in node.get("inner", []):
        if "name" in child and not child.get("isImplicit"):
            yield child["name"]
        if child["kind"] == "EnumDecl":
            yield from declared(child)


def write_copies(count: int) -> None:
    """Copies basic.cl and its headers, with other names in each copy but the first."""
    texts = {path.name: path.read_text() for path in KERNELS.iterdir()}

    def names_in(source: str) -> set[str]:
        dump = subprocess.check_output([*CLANG, "-Xclang", "-ast-dump=json", source])
        return set(declared(json.loads(dump)))

    names = names_in(str(KERNELS / "basic.cl")) - names_in(os.devnull)
    names.update(re.findall(r"#\s*define\s+(\w+)", "\n".join(texts.values())))
    for copy in range(count):
        folder = PROJECT / f"copy{copy}"
        folder.mkdir(exist_ok=True)
        renamed = {name: f"{name}_copy{copy}" if copy else name for name in names}
        for name, text in texts.items():
            pieces = re.split(r'("[^"\n]*"|\w+)', text)
            (folder / name).write_text(
                "".join(renamed.get(piece, piece) for piece in pieces)
            )


def write_project() -> None:
    """A package in cargo's default profile, with one binary for each amount of source."""
    (PROJECT / "src/bin").mkdir(parents=True, exist_ok=True)
    (PROJECT / "Cargo.toml").write_text(
        "[package]\nname = 'compile-time'\nedition = '2024'\n[workspace]\n"
        "[dependencies]\ncl-runtime = { path = '../../cl-runtime' }\n"
    )
    shutil.copy(ROOT / "Cargo.lock", PROJECT)
    write_copies(10)
    for name, count in [("once", 1), ("tenfold", 10)]:
        files = ", ".join(f'file = "copy{copy}/basic.cl"' for copy in range(count))
        source = (
            f"#[cl_runtime::kernels({files})]\npub mod basic {{}}\nfn main() {{}}\n"
        )
        (PROJECT / f"src/bin/{name}.rs").write_text(source)


def main() -> None:
    if not KERNELS.is_dir() or not all(argument.isdigit() for argument in sys.argv[1:]):
        sys.exit(__doc__)
    rounds = max(1, int(sys.argv[1])) if len(sys.argv) > 1 else 7
    write_project()
    basic = PROJECT / "copy0/basic.cl"

    def edit() -> None:
        basic.write_text("\n" + basic.read_text())

    def check(binary: str) -> list[str]:
        return ["cargo", "check", "--quiet", "--bin", binary]

    cases: list[tuple[str, Callable[[], None], list[str]]] = [
        ("clang -fsyntax-only", basic.touch, [*CLANG, str(basic)]),
        ("cargo check, touched", basic.touch, check("once")),
        ("cargo check, edited", edit, check("once")),
        ("ten times the source, touched", basic.touch, check("tenfold")),
    ]
    results = []
    for name, prepare, command in cases:
        costs = []
        # The first round fills the caches, and is not counted.
        for _ in range(rounds + 1):
            prepare()
            costs.append(run(command, PROJECT))
        cost = best(costs[1:])
        results.append(cost)
        print(
            f"{name:30} {cost.wall:6.3f} s, {cost.cpu:6.3f} s of CPU, {cost.mebibytes:5.0f} MiB"
        )

    def compare(name: str, cost: Cost, base: Cost) -> None:
        wall, cpu, memory = (own / other for own, other in zip(cost, base, strict=True))
        print(
            f"{name:30} {wall:5.1f}x the time, {cpu:5.1f}x the CPU, {memory:4.1f}x the memory"
        )

    clang, touched, edited, tenfold = results
    compare("touched / clang", touched, clang)
    compare("edited / clang", edited, clang)
    compare("ten times / once", tenfold, touched)


if __name__ == "__main__":
    main()
