#!/bin/sh
# stacks.sh TUIPROF COMMAND...: the share of the command's stacks that reach their root, by tuiprof and by perf.
set -eu
tuiprof=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

env -i PATH="$PATH" HOME="$work" "$tuiprof" record -q -e cpu-clock:u -o "$work/ours" -- "$@" >/dev/null
"$tuiprof" report --json "$work/ours" 2>/dev/null | python3 -c '
import json, sys
report = json.load(sys.stdin)
print("tuiprof: %.2f%% of %d" % (100 - 100 * report["truncated"] / report["samples"], report["samples"]))'

# perf does not say whether a stack is whole, so this goes by the functions in which stacks begin.
env -i PATH="$PATH" HOME="$work" perf record -q -N --user-callchains -e cpu-clock:u -F 199 --call-graph dwarf,65528 -o "$work/perf" -- "$@" >/dev/null
perf script -i "$work/perf" -F ip,sym --no-inline --max-stack 100000 2>/dev/null | awk -v RS= '
    / (__libc_start_[a-z_]*main|_dl_start|start_thread|runtime\.(goexit|mstart|mcall|morestack|systemstack))/ { whole++ }
    END { printf "perf: %.2f%% of %d\n", 100 * whole / NR, NR }'
