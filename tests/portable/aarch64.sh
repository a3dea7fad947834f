# Runs as root in the aarch64 guest, which is ours to change the settings of.
failures=0

# holds WHAT COMMAND...
holds() {
    what=$1
    shift
    if "$@"; then echo "ok    $what"; else echo "FAIL  $what"; cat messages; tuiprof report out | head -20; failures=1; fi
}
record() { rm -f out; tuiprof record -F 200 -o out "$@" >output 2>messages; }
record_as_user() { rm -f out; su user -c "tuiprof record -o out $*" >output 2>messages; }
said() { grep -qE "$1" messages; }
# children_above PERCENT PATTERN [OPTION...]
children_above() {
    least=$1 pattern=$2
    shift 2
    tuiprof report "$@" out 2>/dev/null |
        awk -v least="$least" "!/^#/ && /$pattern/ && \$2 + 0 > least { found = 1 } END { exit !found }"
}
lacks() { ! tuiprof report --percent-limit 0 --sort "$1" out 2>/dev/null | grep -q "$2"; }

record -e cycles:u live_target clock
holds 'the vDSO is sampled' children_above 10 vdso --sort module
holds 'stacks in the vDSO reach the program' children_above 80 ' reads_the_clock'
holds "and pass through libc's frame" sh -c \
    'tuiprof export --format folded -o - out | grep "reads_the_clock;.*vdso\|reads_the_clock;.*__kernel_clock" >seen;
     [ -s seen ] && ! grep -v "reads_the_clock;.*[;_]clock_gettime;" seen'

record --call-graph fp -e cycles:u live_target leaf
holds "frame pointers keep a leaf's caller" children_above 80 ' calls_a_leaf'

record -e cycles:uP live_target leaf
holds ':P is the most precise that there is' children_above 50 ' calls_a_leaf'

live_target spin &
record -a --duration 2
kill $!
holds 'cycles is the default event' sh -c 'tuiprof info out | grep -q "^event  *cycles"'
holds '-a with cycles sees the busy process' children_above 30 ' spins'
holds 'and no idle time' lacks comm swapper

record -e cycles:u live_deep 1000 400 3
holds 'deep stacks are whole' children_above 70 ' takes_turns'

record sh -c 'for i in $(seq 100); do /bin/live_target; done'
holds "a launched command's cgroup is removed" sh -c '! ls /sys/fs/cgroup | grep -q tuiprof'

record_as_user --heap heap_target stacks
holds 'stacks of allocations are whole' said ' 0 truncated'
holds 'and end in the code that asked' children_above 25 ' descends_in_thread' -e live-bytes

sysctl -qw kernel.perf_event_paranoid=3 kernel.yama.ptrace_scope=1
record_as_user live_target clock
holds 'paranoid 3 leads to ptrace' said 'Sampling with ptrace.*perf_event_paranoid is 3'
holds 'which Yama allows on a launched command' children_above 50 ' reads_the_clock'
holds 'a sleep under seccomp survives ptrace' record_as_user -F 1000 live_calls sandboxed
su user -c 'exec live_target spin' &
sleep 1
record_as_user --duration 1 -p $!
holds 'Yama is named when it refuses an attach' said 'ptrace_scope is 1'
sysctl -qw kernel.perf_event_paranoid=2
record_as_user --duration 1 -p $!
holds 'but does not hinder perf events' children_above 50 ' spins'
kill $!
su user -c 'exec live_deep 1000 400 100' &
sleep 1
record_as_user -F 200 --duration 2 -p $!
holds 'and is named when it keeps deep stacks cut' said 'Some stacks are deeper.*ptrace_scope'
kill $!
exit $failures
