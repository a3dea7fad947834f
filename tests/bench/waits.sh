#!/bin/sh
# --wall against the program's own clock, idle and beside three rivals; and its cost with 2,000 idle threads.
# Usage: tests/bench/waits.sh TUIPROF
set -eu
tuiprof=$(realpath "$1")
source=$(realpath "$(dirname "$0")/../programs/live_waits.c")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cc -O2 -g -pthread -o waiter "$source"

for backend in perf ptrace; do
    for rivals in 0 3; do
        for _ in $(seq $rivals); do timeout 4.5 taskset -c 0 sh -c 'while :; do :; done' & done
        "$tuiprof" record -q --wall --backend $backend -o out -- taskset -c 0 ./waiter short 4 >truth
        wait
        "$tuiprof" report --json out 2>/dev/null | python3 -c "
import json, sys
truth, report = json.load(open('truth')), json.load(sys.stdin)
shown = {row['name']: row['children'] for row in report['rows']}
print('$backend, $rivals rivals: %.2f s of %.2f;' % (report['period'] / 1e9, truth['life']),
      *('%s %.1f%% of a true %.1f%%;' % (name, shown.get(name, 0), 100 * truth[name] / truth['life'])
        for name in ('computes', 'naps', 'sleeps')), 'unattributed %.1f%%' % shown.get('[unattributed]', 0))"
    done
    rm -f ready
    ./waiter crowd 60 &
    until [ -e ready ]; do sleep 0.1; done
    env time -f "$backend, 2,000 idle and 8 busy threads: %P of a core" \
        "$tuiprof" record -q --wall --backend $backend --duration 10 -o out -p $!
    kill $!
    wait
    "$tuiprof" report out 2>/dev/null | head -n 2
done
