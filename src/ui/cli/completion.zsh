#compdef tuiprof
# zsh completion for tuiprof. The commands and options come from its --help, so they cannot fall out of step.

setopt local_options extended_glob
local program=${(Q)words[1]} command line action summary spelling
local curcontext=$curcontext state state_descr
local -a match mbegin mend subcommands specs
local -A opt_args actions=(
    --pid '_alternative pids:process:_pids names:name:_process_names'
    --ssh _hosts
    --tid _pids
    --event '_sequence compadd - cycles instructions cache-misses branch-misses cpu-clock task-clock page-faults context-switches alloc-bytes alloc-count peak-bytes live-bytes'
    --sort '(function module file line thread comm wait)'
    --disassembler-style '(att intel)'
    --backend '(auto perf ptrace)'
    --percentage '(relative absolute)'
    --state '(running runnable blocked on-cpu off-cpu both)'
    --templates '(full short merge)'
    --theme '{compadd dark light high-contrast colour-blind mono || _files}'
    --cgroup '_files -/'
    HOW '(dwarf fp lbr)'
    TREE '(none caller callee)'
    FILE _files
    FOLDER '_files -/'
)

program=${program/#\~\//$HOME/}
subcommands=(${(f)"$($program --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\)  */\1:/p')"})
if (( CURRENT > 2 && ${subcommands[(I)${(b)words[2]}:*]} )); then
    command=$words[2]
    shift words
    (( CURRENT-- ))
fi

local dashes=${words[(i)--]}
if [[ $command == (|record) ]] && (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
    return
fi

# A summary that stands on a line of its own is joined to its option first.
for line in ${(f)"${$($program $command --help 2>/dev/null)//$'\n'    ##(#b)([a-z])/  $match[1]}"}; do
    [[ $line == (#b)' '##(-[[:alpha:]]|)(', '|)(--[a-z-]##|)(' '[A-Z][^\ ]#|)' '##([a-z]*) && -n $match[1]$match[3] ]] || continue
    local letter=$match[1] name=$match[3] value=${match[4]# }
    summary=${match[5]//(#m)[][:]/\\$MATCH}
    [[ $value == FORMAT ]] && actions[FORMAT]="(${summary//,/})"
    action=${actions[$name]:-${actions[$value]:- }}
    for spelling in ${letter:+$letter${value:++}} ${name:+$name${value:+=}}; do
        specs+=("*${spelling}[$summary]${value:+:$value:$action}")
    done
done

if [[ $command == record ]]; then
    _arguments -s -A '-*' $specs '*::command:_normal'
    return
fi
_arguments -C -s -S $specs '*:operand:->operand' && return
[[ $state == operand ]] || return 1
if [[ -z $command ]] && (( CURRENT == 2 )); then
    _alternative 'commands:command:{_describe command subcommands}' 'files:recording:_files'
else
    _files
fi
