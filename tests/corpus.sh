#!/bin/sh
# Usage: corpus.sh FOLDER. Checks the figures of each perf.data that FOLDER/expected.tsv lists.
# Its columns are file, arch, traits, all_samples, samples, period, top_module and top_module_samples. All but the first
# count are of the first event that has samples, and may be empty.
exec python3 - "${TUIPROF:-build/tuiprof}" "${1:?name the folder that holds expected.tsv}" <<'END'
import csv
import json
import subprocess
import sys
from pathlib import Path


def faults(program: str, path: Path, case: dict[str, str]) -> list[str]:
    done = subprocess.run([program, "report", "--json", "--sort", "module", path], capture_output=True, text=True)
    if done.returncode:
        return [f"status {done.returncode}: {done.stderr.strip()}"]
    report = json.loads(done.stdout)
    found = {
        "all_samples": sum(event["samples"] for event in report["events"]),
        "samples": report["samples"],
        "period": report["period"],
        "top_module_samples": sum(row["self_samples"] for row in report["rows"] if row["name"] == case["top_module"]),
    }
    # perf calls a kernel address outside the recorded bounds unknown, where tuiprof gives it to the kernel.
    slack = {"top_module_samples": report["samples"] // 100}
    return [f"{name} is {value}, not {case[name]}" for name, value in found.items()
            if case[name] and abs(value - int(case[name])) > slack.get(name, 0)]


def main(program: str, folder: Path) -> int:
    with open(folder / "expected.tsv", newline="") as table:
        cases = list(csv.DictReader(table, delimiter="\t"))
    failed = 0
    for case in cases:
        if wrong := faults(program, folder / case["file"], case):
            print(f"{case['file']}: {'; '.join(wrong)}")
            failed += 1
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


sys.exit(main(sys.argv[1], Path(sys.argv[2])))
END
