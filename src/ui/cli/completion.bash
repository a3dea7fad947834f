# bash completion for tuiprof. The commands and options come from its --help, so they cannot fall out of step.

_tuiprof() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command='' words='' at
    local commands=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    [[ $COMP_CWORD -gt 1 && $'\n'$commands$'\n' == *$'\n'${COMP_WORDS[1]}$'\n'* ]] && command=${COMP_WORDS[1]}
    for ((at = 1; at < COMP_CWORD; at++)); do
        if [[ ${COMP_WORDS[at]} == -- ]]; then
            ((at + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return
        fi
    done
    case $previous in
    -p | --pid | -t | --tid) words=$(cd /proc && echo [0-9]*) ;;
    -e | --event) words='cycles instructions cache-misses branch-misses cpu-clock task-clock page-faults context-switches' ;;
    --call-graph) [[ $command == report || $command == diff ]] && words='none caller callee' || words='dwarf fp lbr' ;;
    -g) [[ $command == record ]] || words='none caller callee' ;;
    -s | --sort) words='function module file line thread' ;;
    -M | --disassembler-style) words='att intel' ;;
    --backend) words='auto perf ptrace' ;;
    --format) words='tuiprof folded pprof firefox svg' ;;
    --percentage) words='relative absolute' ;;
    --state) words='on-cpu off-cpu both' ;;
    --templates) words='full short merge' ;;
    --theme) words='dark light high-contrast colour-blind mono' ;;
    *)
        if [[ $current == -* ]]; then
            words=$("$1" $command --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
        elif ((COMP_CWORD == 1)); then
            words=$commands
            [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -f -- "$current")
        fi
        ;;
    esac
    COMPREPLY+=($(compgen -W "$words" -- "$current"))
}

complete -o default -F _tuiprof tuiprof
