# bash completion for pmudb. Commands and options come from its help, so they cannot drift.
# shellcheck shell=bash

_pmudb_names() {
    "$1" "$2" --json 2>/dev/null | sed -n 's/^      "name": "\([[:alnum:]_.+-]*\)",\{0,1\}$/\1/p'
}

_pmudb() {
    local pmudb=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices=

    if [ "$COMP_CWORD" = 1 ]; then
        choices="--help --version $("$pmudb" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        choices=$("$pmudb" help "$command" 2>/dev/null |
            sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')
    else
        case $command:$previous in
        export:export | remove:remove) choices="capture catalog" ;;
        config:config) choices="check make show" ;;
        export:--format) choices="csv json openmetrics sqlite folded pprof" ;;
        *:--catalog | export:catalog | remove:catalog) choices=$(_pmudb_names "$pmudb" catalogs) ;;
        *:--base | *:--timeline | history:history) choices=$(_pmudb_names "$pmudb" captures) ;;
        *:-*) ;;
        export:capture | remove:capture | mark:mark | label:label | report:* | compare:* | \
            query:* | captures:* | top:* | profile:*)
            choices="latest $(_pmudb_names "$pmudb" captures)"
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _pmudb pmudb
