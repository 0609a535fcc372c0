# Stands in for $scrum_tool at the front of PATH, and runs the real one.

# The tool may look itself up again, as a version manager does.
PATH=:$PATH:
while [ "${PATH#*":$scrum_hooks/bin:"}" != "$PATH" ]; do
	PATH=${PATH%%":$scrum_hooks/bin:"*}:${PATH#*":$scrum_hooks/bin:"}
done
PATH=${PATH#:}
PATH=${PATH%:}
[ -z "${SCRUM_IN_TESTS-}" ] || exec "$scrum_tool" "$@"

# has PATTERN WORD... reports whether a word matches.
has() {
	scrum_pattern=$1
	shift
	for scrum_word; do
		case $scrum_word in $scrum_pattern) return 0 ;; esac
	done
	return 1
}

# Output that a script reads, through a pipe or a file, must stay as it is.
writes_to_log() {
	{ [ "$(command -p ls -Li /dev/fd/2 2>&4)" = "${SCRUM_LOG-}" ]; } 4>&1
}

# A file of options holds quoted words.
options() { [ ! -f "$scrum_hooks/$1" ] || command -p cat "$scrum_hooks/$1"; }

case $scrum_tool in
go)
	if [ "${1-}" = -C ] && [ "${3-}" = test ]; then
		cd "$2" || exit
		shift 2
	fi
	if [ "${1-}" = test ]; then
		export SCRUM_IN_TESTS=1
		shift
		if [ "${1-}" = -C ]; then
			cd "$2" || exit
			shift 2
		fi
		if writes_to_log && ! has -c "$@" && ! has '-C=*' "$@"; then
			for scrum_arg; do
				shift
				if [ "$scrum_arg" = ./... ] && [ . -ef "$scrum_hooks/go-module" ]; then
					eval "set -- \"\$@\" $(options go-packages)"
				else
					set -- "$@" "$scrum_arg"
				fi
			done
			eval "set -- -json $(options go-flags) \"\$@\""
		fi
		set -- test "$@"
	fi
	;;
cargo)
	scrum_command=${1-}
	case $scrum_command in +*) scrum_command=${2-} ;; esac
	if [ "$scrum_command" = test ] || [ "$scrum_command" = t ]; then
		export SCRUM_IN_TESTS=1
		if writes_to_log && ! has --no-run "$@"; then
			for scrum_arg; do
				shift
				case $scrum_arg in
				-q | --quiet | --no-fail-fast) ;;
				"$scrum_command") set -- "$@" "$scrum_arg" --no-fail-fast && scrum_command=--quiet ;;
				*) set -- "$@" "$scrum_arg" ;;
				esac
			done
			if [ -f "$scrum_hooks/cargo-filters" ] && ! has --exact "$@"; then
				has -- "$@" || set -- "$@" --
				eval "set -- \"\$@\" $(options cargo-filters)"
			fi
		fi
	fi
	;;
node)
	case ${NODE_OPTIONS-} in
	*"$scrum_preload"*) ;;
	*) export NODE_OPTIONS="$scrum_preload${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
	esac
	if has --test "$@" && ! has '--test-name-pattern*' "$@"; then
		eval "set -- $(options node-flags) \"\$@\""
	fi
	;;
*)
	case :${PYTHONPATH-}: in
	*":$scrum_hooks/python:"*) ;;
	*) export PYTHONPATH="$scrum_hooks/python${PYTHONPATH:+:$PYTHONPATH}" ;;
	esac
	;;
esac
exec "$scrum_tool" "$@"
