#!/bin/sh
# overhead.sh BUILD_DIR [ROUNDS]: how much longer a busy thread takes under each sampler. Run it on an idle machine.
set -eu
tuiprof=$(realpath "${1:?usage: overhead.sh BUILD_DIR [ROUNDS]}")/tuiprof
rounds=${2:-7}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cc -O2 -g -pthread "$(dirname "$0")/../programs/live_target.c" -o "$scratch/target"
cd "$scratch"

# The ways take turns, so that a drift in the machine's speed falls on all alike.
for _ in $(seq "$rounds"); do
    ./target timed 1000 >>alone
    for way in perf ptrace "perf --wall" "ptrace --wall"; do
        # shellcheck disable=SC2086
        "$tuiprof" record -q -o out --backend $way -- ./target timed 1000 >>"$way"
        "$tuiprof" report --json out | grep -o '"lost": *[0-9]*' | tr -dc '0-9\n' >>"$way.lost"
    done
done

median() {
    sort -n "$1" | sed -n "$(((rounds + 1) / 2))p"
}

printf '%-14s %.3f s (median of %s)\n' alone "$(median alone)" "$rounds"
for way in perf ptrace "perf --wall" "ptrace --wall"; do
    awk -v way="$way" -v alone="$(median alone)" -v with="$(median "$way")" '{ lost += $1 }
        END { printf "%-14s %.3f s  %+.1f%%  %d lost\n", way, with, 100 * (with / alone - 1), lost }' "$way.lost"
done
