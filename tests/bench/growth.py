#!/usr/bin/env python3
"""How reports and exports grow with the depth of stacks, their number, and the number of threads.

Each case runs at half its size and at its whole size, so twice the time is linear growth and four times is quadratic.
"""
import contextlib
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from compare import measure

CALLERS = ["report -g caller saved", "report -g caller --json saved", "diff -g caller saved saved"]


def distinct_functions(depth: int) -> Iterator[str]:
    yield "main;" + ";".join(f"f{level}" for level in range(depth))


def recursion(depth: int) -> Iterator[str]:
    for sampled in range(1, depth // 2 + 1):
        yield "main" + ";f;g" * sampled


def many_stacks(count: int) -> Iterator[str]:
    chance = random.Random(1)
    for leaf in range(count):
        yield "main;" + "".join(f"f{chance.randrange(100)};" for _ in range(3)) + f"leaf{leaf}"


def many_threads(count: int) -> Iterator[str]:
    for thread in range(count):
        yield f"thread{thread};_start;main;work_[i]"


def time_case(tuiprof: Path, title: str, stacks: Callable[[int], Iterator[str]], size: int, commands: list[str]) -> None:
    print(f"{size:,} {title}; half as many, and all:")
    figures = dict.fromkeys(commands, "")
    for count in (size // 2, size):
        with open("folded", "w", encoding="ascii") as folded:
            folded.writelines(f"{stack} 1\n" for stack in stacks(count))
        Path("saved").unlink(missing_ok=True)
        measure([tuiprof, "export", "--format", "tuiprof", "-o", "saved", "folded"])
        for command in commands:
            usage = measure([tuiprof, *command.split()])
            figures[command] += f" {usage.cpu:7.2f} s {usage.megabytes:6.0f} MB"
    for command, text in figures.items():
        print(f"  {command:48}{text}", flush=True)


def main() -> None:
    tuiprof = Path(sys.argv[1]).resolve() / "tuiprof"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        time_case(tuiprof, "functions on one stack", distinct_functions, 100_000, CALLERS)
        time_case(tuiprof, "frames of recursion, sampled at every other", recursion, 10_000,
                  [*CALLERS, "report -g callee saved"])
        time_case(tuiprof, "stacks", many_stacks, 200_000,
                  ["report -g caller --percent-limit 0 saved", "report -g caller --percent-limit 0 --json saved"])
        time_case(tuiprof, "threads", many_threads, 50_000, ["export --format firefox -o - saved"])


if __name__ == "__main__":
    main()
