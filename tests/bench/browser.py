#!/usr/bin/env python3
"""Times the browser on a terminal of 160 by 50: its keys on the first recording, and opening each."""
import argparse
import contextlib
import fcntl
import os
import pty
import select
import statistics
import struct
import tempfile
import termios
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 60
QUIET_SECONDS = 0.25  # a screen that is out of date changes more often than this
KEYS = {
    "move, scroll": ["j", "j", " ", "k", "G", "\x1bOH"],
    "fold, unfold": ["j", "\r", "j", "\r", "e", "C", "E", "C"],
    "self/children, direction": ["c", "c", "g", "g"],
    "inlines, templates": ["I", "I", "T", "T", "T"],
    "focus, drop, merge, undo": ["j", "f", "u", "x", "u", "m", "u"],
    "thread, undo": ["t", "u", "t", "u"],
    "search": ["/", "1", "\r", "n", "\x7f"],
    "annotate, information": ["a", "\x7f", "i", "q"],
    "views": ["2", "3", "4", "5"],
    "time range": ["\x1bOD" * 40, "]", "<", "u", "U", "1"],
}


@dataclass(frozen=True)
class Browser:
    pid: int
    terminal: int

    def press(self, keys: str) -> float:
        start = time.monotonic()
        os.write(self.terminal, keys.encode())
        return start

    def read(self, seconds: float) -> bytes:
        return os.read(self.terminal, 1 << 16) if select.select([self.terminal], [], [], seconds)[0] else b""

    def until(self, text: str) -> float:
        """When the text has been sent."""
        output = b""
        while text.encode() not in output:
            if not (more := self.read(PATIENCE_SECONDS)):
                raise SystemExit(f"the browser never showed {text!r}")
            output += more
        return time.monotonic()

    def frames(self) -> list[float]:
        """When each piece of output came, until the screen fell quiet."""
        times: list[float] = []
        while self.read(QUIET_SECONDS):
            times.append(time.monotonic())
        return times

    def cpu_ticks(self) -> int:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().rsplit(")")[-1].split()[11:13]))


@contextlib.contextmanager
def browse(tuiprof: Path, path: str) -> Iterator[Browser]:
    with tempfile.TemporaryDirectory() as home:
        pid, terminal = pty.fork()
        if not pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
            os.execve(tuiprof, [str(tuiprof), path], {"HOME": home, "LANG": "C.UTF-8", "TERM": "xterm-256color"})
        try:
            yield Browser(pid, terminal)
        finally:
            os.kill(pid, 9)
            os.waitpid(pid, 0)
            os.close(terminal)


def show(name: str, *columns: Sequence[float]) -> None:
    cells = [f"{1000 * statistics.median(times):8.1f} {1000 * max(times):8.1f}" for times in columns]
    print(f"  {name:32}", "   ".join(cells), flush=True)


def time_keys(browser: Browser) -> None:
    for name, keys in KEYS.items():
        first: list[float] = []
        last: list[float] = []
        for key in keys:
            start = browser.press(key)
            if times := browser.frames():  # a key may change nothing
                first.append(times[0] - start)
                last.append(times[-1] - start)
        show(name, first, last)


def time_keys_behind_a_query(browser: Browser) -> None:
    helped: list[float] = []
    replaced: list[float] = []
    for key in "ITTTIrr":
        browser.press(key)
        time.sleep(0.02)
        start = browser.press("?")
        helped.append(browser.until("Unfold all") - start)
        browser.press("q")
        browser.frames()
    for _ in range(5):
        browser.press("I")
        time.sleep(0.02)
        start = browser.press("I")
        replaced.append(browser.frames()[-1] - start)
    show("help, 20 ms into a query", helped)
    show("fresh rows of a query's successor", replaced)


def time_opening(tuiprof: Path, path: str) -> None:
    first: list[float] = []
    whole: list[float] = []
    left: list[float] = []
    for _ in range(3):
        start = time.monotonic()
        with browse(tuiprof, path) as browser:
            first.append(browser.until("Children") - start)
            whole.append((browser.frames() or [time.monotonic() - QUIET_SECONDS])[-1] - start)
        with browse(tuiprof, path) as browser:
            time.sleep(whole[-1] / 2)
            start = browser.press("q")
            os.waitid(os.P_PID, browser.pid, os.WEXITED | os.WNOWAIT)
            left.append(time.monotonic() - start)
    show(f"{Path(path).name}: first rows, all", first, whole)
    show("q halfway, until it has exited", left)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuiprof", type=Path)
    parser.add_argument("recordings", nargs="+")
    arguments = parser.parse_args()
    print("The browser, in ms (median, worst): from a key to its first frame, and to its fresh rows")
    with browse(arguments.tuiprof, arguments.recordings[0]) as browser:
        browser.until("Children")
        browser.frames()
        time_keys(browser)
        time_keys_behind_a_query(browser)
        before = browser.cpu_ticks()
        time.sleep(2)
        print(f"  idle for 2 s: {browser.cpu_ticks() - before} ticks of CPU")
    for path in arguments.recordings:
        time_opening(arguments.tuiprof, path)


if __name__ == "__main__":
    main()
