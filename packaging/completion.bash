# shellcheck shell=bash
# Bash completion for weir. All that it offers comes from --help.

# The commands in the help text $2 of "weir $1", one a line. Some are two words.
_weir_commands() {
    sed -nE "/^ +-/q
        s/^  ([a-z]+( [a-z]+)?)  +[A-Z].*/\1/p
        s/^(Usage|  or): +weir $1 \[OPTION\.\.\.\] ([a-z]+)( .*)?\$/\2/p" <<<"$2"
}

# The long options in a help text, as --NAME or --NAME=VALUE.
_weir_options() {
    sed -nE 's/^  (-[[:alnum:]], |    )(--[a-z0-9-]+(=[^ ]+)?).*/\2/p' <<<"$1"
}

# What the help text $2 gives as the value of the option $1, short or long.
_weir_value_of() {
    [[ $1 =~ ^-[[:alnum:]-]+$ ]] || return 0
    sed -nE "s/^  ($1, --[a-z0-9-]+|(-[[:alnum:]], |    )$1)=([^ ]+).*/\3/p" <<<"$2"
}

_weir() {
    local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]}
    local option=${COMP_WORDS[COMP_CWORD - 1]} IFS=$'\n' path=() commands help value offers='' i

    help=$("$program" --help 2>/dev/null) || return
    commands=$(_weir_commands '' "$help")
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ $'\n'$commands$'\n' == *$'\n'"${COMP_WORDS[i]}"[$' \n']* ]]; then
            path+=("${COMP_WORDS[i]}")
            help=$("$program" "${path[@]}" --help 2>/dev/null)
            if ((${#path[@]} == 1)); then
                commands=$(_weir_commands "${path[0]}" "$help")
            else
                commands=$(sed -n "s/^${COMP_WORDS[i]} //p" <<<"$commands")
            fi
        elif [[ ${path[*]-} == run && ${COMP_WORDS[i]} != @(-?*|=) && ${COMP_WORDS[i - 1]} != = &&
            -z $(_weir_value_of "${COMP_WORDS[i - 1]}" "$help") ]]; then
            COMPREPLY=() # the rest belongs to the user's program
            return
        fi
    done

    # Bash makes three words of --NAME=VALUE.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=''
    value=$(_weir_value_of "$option" "$help")
    if [[ -n $value ]]; then
        [[ $value != *'|'* ]] || offers=$(grep -x '[a-z][a-z0-9-]*' <<<"${value//|/$'\n'}")
    elif [[ $word == -* ]]; then
        offers=$(_weir_options "$help" | cut -d = -f 1)
    elif [[ ${path[*]-} == run ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -c -- "$word" | sort -u)
        return
    else
        offers=$(cut -d ' ' -f 1 <<<"$commands" | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}

complete -o default -F _weir weir
