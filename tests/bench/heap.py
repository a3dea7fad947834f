#!/usr/bin/env python3
"""--heap beside heaptrack: the cost on 30 million small allocations, and the figures for python3 and g++.

docs/heap.md has the current figures.
"""
import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import PROGRAMS, Command, environment, measure

SCRIPT = "import json; rows = [{'id': n, 'text': 'x' * (n % 2000)} for n in range(100000)]; json.loads(json.dumps(rows))"


def output(command: Command) -> str:
    return subprocess.run([str(word) for word in command], env=environment(), capture_output=True, check=True,
                          text=True).stdout


def compare_cost(tuiprof: Path) -> None:
    measure(["gcc", "-O2", "-g", "-pthread", PROGRAMS / "heap_target.c", "-o", "target"])
    program: Command = ["./target", "churns"]
    pairs = [(measure(program), measure([tuiprof, "record", "--heap", "--", *program])) for _ in range(9)]
    bare, ours = (sorted(runs, key=lambda run: run.wall)[len(runs) // 2] for runs in zip(*pairs))
    print("30 million allocations of 100 bytes: wall time, CPU time with the profiler's own, and both over the bare run")
    for name, usage in (("bare", bare), ("tuiprof", ours), ("heaptrack", measure(["heaptrack", "-o", "theirs", *program]))):
        print(f"  {name:10} {usage.wall:6.2f} s {usage.cpu:6.2f} s {usage.wall / bare.wall:6.2f}x {usage.cpu / bare.cpu:6.2f}x",
              flush=True)


def heaptrack_costs(cost: str) -> dict[str, float]:
    """By the innermost function that has a name and is not operator new, inlined ones included."""
    output(["heaptrack_print", "-f", next(Path().glob("theirs.*")), "--flamegraph-cost-type", cost, "-F", "stacks"])
    costs: dict[str, float] = {}
    for line in Path("stacks").read_text().splitlines():
        stack, _, weight = line.rpartition(" ")
        frames = [frame for frame in stack.split(";") if frame and not frame.startswith(("operator new", "0x"))]
        name = frames[-1].partition("(")[0].strip() if frames else ""
        costs[name] = costs.get(name, 0) + float(weight)
    return costs


def own_costs(tuiprof: Path, path: str, event: str) -> dict[str, float]:
    report = output([tuiprof, "report", "--json", "--percent-limit", 0, "--hide", r"\+0x", "-e", event, path])
    return {row["name"]: row["self_period"] for row in json.loads(report)["rows"]}


def compare_figures(tuiprof: Path, title: str, program: Command) -> None:
    measure(["heaptrack", "-o", "theirs", *program])
    measure([tuiprof, "record", "--heap", "-o", "sampled", "--", *program])
    measure([tuiprof, "record", "--heap", "-c", 1, "-o", "exact", "--", *program])
    print(f"{title}: tuiprof, the same with -c 1, heaptrack")
    for event, cost in (("alloc-count", "allocations"), ("peak-bytes", "peak")):
        columns = [own_costs(tuiprof, "sampled", event), own_costs(tuiprof, "exact", event), heaptrack_costs(cost)]
        print(f"  {event + ', in all':34}", *(f"{sum(costs.values()):14,.0f}" for costs in columns))
        for name in list(columns[1])[:3]:
            print(f"    {name:32}", *(f"{costs.get(name, 0):14,.0f}" for costs in columns), flush=True)


def main() -> None:
    tuiprof = Path(sys.argv[1]).resolve() / "tuiprof"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        compare_figures(tuiprof, "python3", ["python3", "-c", SCRIPT])
        # heaptrack does not follow g++ into the compiler proper.
        measure(["g++", "-E", PROGRAMS / "costs_other.cpp", "-include", "map", "-include", "string", "-o", "source.ii"])
        compiler = output(["g++", "-print-prog-name=cc1plus"]).strip()
        compare_figures(tuiprof, "g++", [compiler, "-quiet", "-fpreprocessed", "-O2", "source.ii"])
        compare_cost(tuiprof)


if __name__ == "__main__":
    main()
