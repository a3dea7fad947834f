#!/bin/sh
# empty_root.sh PROGRAM: the static program records, reports, annotates and browses in a root that holds nothing else.
set -eu
root=$(mktemp -d)
trap 'tmux -S "$root.socket" kill-server 2>/dev/null; rm -rf "$root" "$root.socket"' EXIT
mkdir "$root/proc" "$root/dev"
cp "$1" "$root/tuiprof"
g++ -O2 -g -gz -static tests/programs/demo.cpp -o "$root/démo"
cat >"$root/enter" <<END
exec unshare -m sh -c 'cd $root && mount -t proc proc proc && mount --rbind /dev dev && exec $(command -v chroot) . /tuiprof "\$@"' sh "\$@"
END

# expect PATTERN COMMAND...: waits until the command prints that.
expect() {
    pattern=$1
    shift
    for _ in $(seq 50); do
        output=$("$@" 2>&1) || true
        if echo "$output" | grep -qE "$pattern"; then return; fi
        sleep 0.2
    done
    printf 'FAIL: /%s/ should be in the output of %s:\n%s\n' "$pattern" "$*" "$output"
    exit 1
}

[ "$(wc -c <"$1")" -lt 16000000 ] || { echo "FAIL: $1 is 16 MB or more"; exit 1; }
expect 'written to out' sh "$root/enter" record -o out -- /démo 1
expect 'démo +logs::Mixer<24>::mix \(inlined\)|démo +logs::Mixer<24u>::mix \(inlined\)' sh "$root/enter" report out
expect 'imul' sh "$root/enter" annotate out 'Mixer<24u>::mix'
strip -o "$root/bare" "$root/démo"
expect 'leaves debuginfod out' env DEBUGINFOD_URLS=file:///none sh "$root/enter" record -o bare.out -- /bare 0.2
for terminal in xterm-256color tmux-256color linux unheard-of; do
    tmux -u -f /dev/null -S "$root.socket" new-session -d -s $terminal -x 80 -y 24 \
        env -u LC_ALL LANG=en_GB.UTF-8 TERM=$terminal sh "$root/enter" out
    expect '▸ logs::Mixer<24u>::mix' tmux -u -S "$root.socket" capture-pane -p -t $terminal
done
echo "The static program works in an empty root."
