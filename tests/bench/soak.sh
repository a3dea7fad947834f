#!/bin/sh
# Usage: soak.sh TUIPROF [MINUTES [FLAGS]]
# Attaches a recorder and a browser to a target that starts threads and processes as fast as it can, and prints each
# one's memory and open files every minute. It needs tmux.
set -eu
tuiprof=$(realpath "$1")
minutes=${2:-10}
flags=${3:-}
folder=$(mktemp -d)
cc -O2 -g -pthread "$(dirname "$0")/../programs/live_target.c" -o "$folder/target"
cd "$folder"

./target churn 1000000000 &
target=$!
"$tuiprof" record $flags -o out -p $target 2>/dev/null &
recorder=$!
tmux -S screen new-session -d -x 160 -y 50 "exec '$tuiprof' $flags -p $target"
browser=$(tmux -S screen display-message -p '#{pane_pid}')
trap 'kill -KILL $browser $recorder $target; rm -r "$folder"' EXIT

usage() {
    awk -v files="$(ls "/proc/$1/fd" | wc -l)" '/^RssAnon/ { printf "%6.1f MB %4d files", $2 / 1024, files }' "/proc/$1/status"
}

for minute in $(seq "$minutes"); do
    sleep 60
    printf '%2d min  recorder %s  browser %s  %s\n' "$minute" "$(usage $recorder)" "$(usage "$browser")" \
        "$(tmux -S screen capture-pane -p | grep -om1 '[0-9,.]*M\? samples')"
done
