"""false_alarms.py TUIPROF TRIALS COMMAND...: how often the gate fails a program against itself.

The command's runs are recorded once, each to a file. Every trial merges some of them into two sides, and asks the gate.
"""
import json
import random
import subprocess
import sys
import tempfile

RUNS = 60
SIZES = [(3, 3), (5, 5), (3, 9), (9, 3)]


def judge(tuiprof: str, folder: str, before: list[str], after: list[str]) -> tuple[float, bool]:
    """The growth in percent, and whether it is beyond the noise."""
    sides = [f"{folder}/before.tuiprof", f"{folder}/after.tuiprof"]
    for side, files in zip(sides, (before, after)):
        subprocess.run([tuiprof, "export", "-o", side, *files], check=True, capture_output=True)
    done = subprocess.run([tuiprof, "diff", "--json", "--fail-above", "0", *sides], capture_output=True)
    return json.loads(done.stdout)["gate"]["growth"], done.returncode == 3


def main(tuiprof: str, trials: int, command: list[str]) -> None:
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{run}" for run in range(RUNS)]
        for file in files:
            subprocess.run([tuiprof, "record", "-q", "--repeat", "1", "-o", file, "--", *command], check=True,
                           stdout=subprocess.DEVNULL)
        verdicts = []
        for trial in range(trials):
            before, after = SIZES[trial % len(SIZES)]
            chosen = chance.sample(files, before + after)
            verdicts.append(judge(tuiprof, folder, chosen[:before], chosen[before:]))
    for limit in (0, 5, 10):
        print(f"--fail-above {limit}%: {sum(failed and growth > limit for growth, failed in verdicts)} of {trials}")


main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
