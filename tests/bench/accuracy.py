#!/usr/bin/env python3
"""Usage: accuracy.py TUIPROF COMMAND...

Records a command, and says how many stacks end at a true root, and how many of the addresses in modules with debug
information have the inline chain and lines that llvm-symbolizer gives.
"""
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict

Chain = list[tuple[str, int] | None]


def output(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, errors="replace", check=True).stdout


def place(file: str | None, line: int | None) -> tuple[str, int] | None:
    return (os.path.basename(file), line) if file and line else None


def main(tuiprof: str, command: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        recording = f"{scratch}/recording"
        output(tuiprof, "record", "-q", "-o", recording, "--", *command)
        modules = json.loads(output(tuiprof, "info", "--json", recording))["modules"]
        samples = [json.loads(line) for line in output(tuiprof, "script", "--json", recording).splitlines()]
    debug_files: dict[str, str] = {module["path"]: module["from"] for module in modules if module["symbols"] == "debug info"}
    chains: dict[str, dict[int, Chain]] = defaultdict(dict)
    for sample in samples:
        chain: Chain = []
        for frame in sample["frames"]:
            chain.append(place(frame["file"], frame["line"]))
            if not frame["inlined"]:
                if frame["module"] in debug_files:
                    chains[frame["module"]][int(frame["address"], 16) - (not frame["exact"])] = chain
                chain = []
    agreed = 0
    for module, ours in chains.items():
        answers = output("llvm-symbolizer", "--output-style=JSON", f"--obj={debug_files[module]}",
                         text="".join(f"{address:#x}\n" for address in ours)).splitlines()
        for (address, chain), answer in zip(ours.items(), answers, strict=True):
            theirs = [place(link["FileName"], link["Line"]) for link in json.loads(answer)["Symbol"]]
            agreed += chain == theirs
            if chain != theirs:
                print(f"{module} {address:#x}: {chain}, but llvm-symbolizer has {theirs}", file=sys.stderr)
    whole = sum(sample["frames"][-1]["function"] != "[truncated]" for sample in samples)
    addresses = sum(map(len, chains.values()))
    print(f"{whole} of {len(samples)} stacks end at a root ({100 * whole / len(samples):.1f}%); "
          f"{agreed} of {addresses} addresses agree ({100 * agreed / max(addresses, 1):.1f}%)")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
