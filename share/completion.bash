# Completion for hybrid. It asks the command, so it knows what that release knows.

_hybrid() {
    local hybrid=$1 typed=$2 previous=$3 command=${COMP_WORDS[1]} choices
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if ((COMP_CWORD == 1)); then
        choices=$("$hybrid" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p')
    elif [[ $typed == -* ]]; then
        choices="--help $("$hybrid" "$command" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')"
    elif [[ $previous =~ ^--[a-z-]+$ ]] &&
        "$hybrid" "$command" --help 2>/dev/null | grep -qE -- "^  $previous (FORMAT|VIEW|WORD) "; then
        # The answer to a wrong word lists the right ones.
        choices=$("$hybrid" "$command" "$previous" '?' 2>&1 |
            sed -n 's/.* takes \(one of \)\?\(.*\), not .*/\2/; T; s/,\| or \||/ /g; p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$typed")
}

complete -o default -F _hybrid hybrid
