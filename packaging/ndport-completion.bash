# shellcheck shell=bash
# Completion for ndport, which is asked for its own options.
_ndport() {
	local current=$2 words='' command=()

	[[ ${COMP_WORDS[1]} != check ]] || command=(check)
	case $3 in
	--config) words='Debug Release' ;;
	-p | --property) return ;;
	*)
		if [[ $current == -* ]]; then
			words=$("$1" "${command[@]}" --help 2>/dev/null | grep '^  -' | grep -oE -- '--[a-z]+' | sort -u)
		elif ((COMP_CWORD == 1)); then
			words=check
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
	if [[ $current != -* && $3 != --config ]]; then
		compopt -o filenames 2>/dev/null || true
		mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
	fi
}

complete -F _ndport ndport
