# bash completion for tuiprof. The commands and options come from its --help, so they cannot fall out of step.

# Prints the words that an option of a command takes. It fails for an option that takes a path.
_tuiprof_values() {
    case $2 in
    -p | --pid) (cd /proc && echo [0-9]* && cat [0-9]*/comm 2>/dev/null | grep -x '[[:alnum:]_.+-]*' | sort -u) ;;
    --ssh) compgen -A hostname; sed -n 's/^Host //p' ~/.ssh/config 2>/dev/null | tr ' ' '\n' | grep -x '[[:alnum:]_.-]*'; return 0 ;;
    -t | --tid) (cd /proc && echo [0-9]*) ;;
    -e | --event) echo cycles instructions cache-misses branch-misses cpu-clock task-clock page-faults context-switches alloc-bytes alloc-count peak-bytes live-bytes ;;
    --call-graph) [[ $1 == report || $1 == diff ]] && echo none caller callee || echo dwarf fp lbr ;;
    -g) echo none caller callee ;;
    -s | --sort) echo function module file line thread comm wait ;;
    -M | --disassembler-style) echo att intel ;;
    --backend) echo auto perf ptrace ;;
    --format) sed -n 's/,//g; s/^ *--format FORMAT//p' <<<"$help" ;;
    --percentage) echo relative absolute ;;
    --state) echo running runnable blocked on-cpu off-cpu both ;;
    --templates) echo full short merge ;;
    --theme) echo dark light high-contrast colour-blind mono ;;
    -o | --output | -i | --input | -G | --cgroup | --symfs | --debug-dir | --kallsyms | --source-map) return 1 ;;
    esac
}

_tuiprof() {
    local program=${1/#\~\//$HOME/} current=$2 command='' option='' word words at commands help valued
    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    [[ $COMP_CWORD -gt 1 && $'\n'$commands$'\n' == *$'\n'"${COMP_WORDS[1]}"$'\n'* ]] && command=${COMP_WORDS[1]}
    help=$("$program" $command --help 2>/dev/null)
    valued=" $(sed -n 's/^  *\(-[a-zA-Z]\)\?\(, \)\?\(--[a-z-]*\)\? [A-Z].*/\1 \3/p' <<<"$help" | tr '\n' ' ')"

    # bash makes three words of --name=value.
    for ((at = ${#command} ? 2 : 1; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        if [[ $option ]]; then
            [[ $word == = ]] || option=''
        elif [[ $word == [=:] ]]; then
            ((at++))
        elif [[ $word == -- && ${command:-record} == record ]]; then
            ((at + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return
        elif [[ $word == -* ]]; then
            [[ $valued == *" $word "* ]] && option=$word
        elif [[ $command == record ]]; then
            return
        fi
    done

    if [[ $option ]]; then
        words=$(_tuiprof_values "$command" "$option") || return
        [[ $option == --theme ]] || compopt +o default
        mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" -W "$words" -- "${current##*,}")
    elif [[ $current == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")" -- "$current")
    elif [[ $current == */* ]]; then
        return
    elif [[ $command == record ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current"; compgen -f -- "$current")
    fi
}

complete -o default -F _tuiprof tuiprof
