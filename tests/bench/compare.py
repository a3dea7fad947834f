#!/usr/bin/env python3
"""Runs tuiprof and its peers on the same input, and prints times, ratios and peak memory.

docs/performance.md has the method and the current figures.
"""
import argparse
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
Command = Sequence[str | int | float | Path]


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    megabytes: float


def environment() -> dict[str, str]:
    """Bare, because perf's stack copies hold it. HOME is the scratch folder, so caches start empty."""
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": os.getcwd(), "LANG": "C.UTF-8", "TERM": "xterm-256color"}


def launch(command: Command) -> subprocess.Popen[bytes]:
    return subprocess.Popen([str(word) for word in command], env=environment(), stdin=subprocess.DEVNULL,
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def measure(command: Command) -> Usage:
    start = time.monotonic()
    process = launch(command)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Usage(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def medians(*commands: Command, rounds: int = 5) -> list[Usage]:
    """Each round starts with an empty cache. The commands take turns, so a slow spell of the machine's hits all alike."""
    runs: list[list[Usage]] = []
    for _ in range(rounds):
        shutil.rmtree(".cache", ignore_errors=True)
        runs.append([measure(command) for command in commands])
    return [sorted(column, key=lambda run: run.wall)[rounds // 2] for column in zip(*runs)]


def show(name: str, usage: Usage, perf: Usage) -> None:
    print(f"  {name:28} {usage.wall:7.2f} s {usage.megabytes:6.0f} MB {perf.wall / usage.wall:7.1f}x perf", flush=True)


def count_samples(tuiprof: Path, path: str) -> int:
    done = subprocess.run([tuiprof, "info", "--json", path], env=environment(), capture_output=True, check=True)
    return int(json.loads(done.stdout)["events"][0]["samples"])


def compare_readers(tuiprof: Path, title: str, flags: Command, program: Command) -> None:
    measure(["perf", "record", "-q", "-N", "-e", "cpu-clock", *flags, "-o", "perf.data", "--", *program])
    print(f"{title}: {count_samples(tuiprof, 'perf.data'):,} samples, {os.path.getsize('perf.data') / 1e6:.0f} MB")
    perf = measure(["perf", "report", "-i", "perf.data", "--stdio", "--inline", "-g", "none"])
    show("perf report", perf, perf)
    for parser in Path("/usr/lib").glob("*/libexec/hotspot-perfparser"):
        show("hotspot's parser", measure([parser, "--input", "perf.data", "--output", "/dev/null"]), perf)
    if samply := shutil.which("samply"):
        show("samply import (no symbols)", measure([samply, "import", "--save-only", "-o", "samply.json", "perf.data"]), perf)
    measure([tuiprof, "export", "-o", "saved.tuiprof", "perf.data"])
    reports = [[tuiprof, "report", path] for path in ("perf.data", "perf.data", "saved.tuiprof")]
    for name, usage in zip(("empty cache", "cached", "its own format"), medians(*reports, rounds=21)):
        show(f"tuiprof, {name}", usage, perf)


def compare_stack_copies(build: Path, title: str, program: Command) -> None:
    compare_readers(build / "tuiprof", title, ["-F", 4000, "--call-graph", "dwarf"], program)
    measure([build / "tuiprof", "record", "-F", 4000, "-o", "own.tuiprof", "--", *program])
    ours = os.path.getsize("own.tuiprof")
    print(f"  our recording of it: {ours / 1e6:.2f} MB, {os.path.getsize('perf.data') / ours:.0f}x smaller", flush=True)
    subprocess.run([build / "bench-unwind", "perf.data"], check=True)


def compare_recorders(tuiprof: Path) -> None:
    target = launch(["./thicket", 30])
    ours = measure([tuiprof, "record", "-F", 4000, "-p", target.pid, "--duration", 8, "-o", "own.tuiprof"])
    perf = measure(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", 4000, "--call-graph", "dwarf",
                    "-p", target.pid, "-o", "perf.data", "sleep", 8])
    target.kill()
    target.wait()
    print(f"Recording two busy threads for 8 s at 4,000 Hz: {ours.cpu:.2f} s of CPU, perf record {perf.cpu:.2f} s", flush=True)


def time_hundred_million(build: Path) -> None:
    with open("hour.tuiprof", "wb") as out:
        subprocess.run([build / "bench-multiply", "seed.data", "100000000", "32"], env=environment(), stdout=out, check=True)
    for name, flags in (("all", []), ("one thread", ["--tid", 1]), ("with callers", ["-g", "caller"])):
        [usage] = medians([build / "tuiprof", "report", *flags, "hour.tuiprof"])
        print(f"A hundred million samples, {name}: {usage.wall:.2f} s, {usage.megabytes:.0f} MB", flush=True)
    subprocess.run(["python3", Path(__file__).with_name("browser.py"), build / "tuiprof", "hour.tuiprof"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--program", type=Path, help="a large C++ program of yours, that runs for a few seconds")
    parser.add_argument("--large", action="store_true", help="also ten and a hundred million samples; takes ten minutes more")
    arguments = parser.parse_args()
    build: Path = arguments.build.resolve()
    program: Command = [arguments.program.resolve()] if arguments.program else ["./demo", 3]
    tuiprof = build / "tuiprof"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, flags in (("demo", []), ("thicket", ["-fno-omit-frame-pointer"])):
            measure(["g++", "-O2", "-g", "-pthread", *flags, PROGRAMS / f"{name}.cpp", "-o", name])
        compare_stack_copies(build, f"Stack copies of {program[0]}", program)
        compare_recorders(tuiprof)
        frame_pointers: Command = ["-F", 25000, "-g", "-m", 2048]
        compare_readers(tuiprof, "Frame pointers", frame_pointers, ["./thicket", 20])
        if arguments.large:
            measure(["perf", "record", "-q", "-N", "-e", "cpu-clock", *frame_pointers, "-o", "seed.data", "./thicket", 40])
            measure(["perf", "record", "-q", "-N", "-e", "cpu-clock", *frame_pointers, "-o", "perf.data", "./thicket", 205])
            measure([tuiprof, "export", "-o", "saved.tuiprof", "perf.data"])
            for path in ("perf.data", "saved.tuiprof"):
                usage = measure([tuiprof, "report", path])
                print(f"Ten times as many, {path}: {usage.wall:.2f} s, {usage.megabytes:.0f} MB", flush=True)
            time_hundred_million(build)
        subprocess.run(["python3", Path(__file__).with_name("browser.py"), tuiprof, "saved.tuiprof", "perf.data"], check=True)
    subprocess.run([build / "bench-annotate"], check=True)
    subprocess.run([build / "bench-rings"], check=True)
    subprocess.run(["python3", Path(__file__).with_name("heap.py"), build], check=True)
    subprocess.run(["python3", Path(__file__).with_name("growth.py"), build], check=True)
    subprocess.run(["sh", Path(__file__).with_name("overhead.sh"), build], check=True)


if __name__ == "__main__":
    main()
