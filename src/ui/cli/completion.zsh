#compdef tuiprof
# zsh completion for tuiprof. The commands and options come from its --help, so they cannot fall out of step.

local command dashes=${words[(i)--]}
local -a subcommands flags
subcommands=(${(f)"$($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\)  */\1:/p')"})
(( CURRENT > 2 )) && [[ -n ${(M)subcommands:#$words[2]:*} ]] && command=$words[2]

if (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
    return
fi

case $words[CURRENT-1] in
-p | --pid | -t | --tid) _pids ;;
-e | --event) compadd cycles instructions cache-misses branch-misses cpu-clock task-clock page-faults context-switches ;;
--call-graph) if [[ $command == (report|diff) ]]; then compadd none caller callee; else compadd dwarf fp lbr; fi ;;
-g) compadd none caller callee ;;
-s | --sort) compadd function module file line thread ;;
-M | --disassembler-style) compadd att intel ;;
--backend) compadd auto perf ptrace ;;
--format) compadd tuiprof folded pprof firefox svg ;;
--percentage) compadd relative absolute ;;
--state) compadd on-cpu off-cpu both ;;
--templates) compadd full short merge ;;
--theme) compadd dark light high-contrast colour-blind mono; _files ;;
*)
    if [[ $PREFIX == -* ]]; then
        flags=(${(f)"$($words[1] $command --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\)\( [A-Z][^ ]*\)\? */\2:/p')"})
        _describe option flags
    else
        (( CURRENT == 2 )) && _describe command subcommands
        _files
    fi
    ;;
esac
