"""false_alarms.py TUIPROF TRIALS COMMAND...: how often the gate fails a program against itself.

The command's runs are recorded once, each to a file. Every trial merges some of them into two sides, and asks the gate.
"""
import json
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

RUNS = 40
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
            subprocess.run([tuiprof, "record", "-q", "-e", "cpu-clock:u", "--repeat", "1", "-o", file, "--", *command],
                           check=True, stdout=subprocess.DEVNULL)
        sizes = [SIZES[trial % len(SIZES)] for trial in range(trials)]
        draws = [(chance.sample(files, before + after), before) for before, after in sizes]
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(judge, tuiprof, tempfile.mkdtemp(dir=folder), runs[:cut], runs[cut:]) for runs, cut in draws]
        verdicts = [job.result() for job in jobs]
    for limit in (0, 5, 10):
        print(f"--fail-above {limit}%: {sum(failed and growth > limit for growth, failed in verdicts)} of {trials}")


main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
