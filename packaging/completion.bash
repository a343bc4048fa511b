# shellcheck shell=bash
# Completion for libnetdirect's tools. Each is asked for its own options.
_netdirect_tool() {
	local current=$2 words

	case $3 in
	-l | --logFile)
		compopt -o default 2>/dev/null
		return
		;;
	--api) words='v1 v2' ;;
	-[nqt] | --sges | --queue | --threads | --size | --iterations) return ;;
	*)
		if [[ $current == -* ]]; then
			words=$("$1" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[A-Za-z]+).*/\2/p')
		else
			words=$(compgen -A hostname)
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _netdirect_tool ndadapterinfo ndcat ndcheck ndmrlat ndmrrate ndping ndpingpong ndrping \
	ndrpingpong wvping
