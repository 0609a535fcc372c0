# find TEXT: show the tasks that contain TEXT
if [ -z "$1" ]; then
	echo "todo: find needs a text" >&2
	exit 2
fi
n=0
while IFS= read -r task; do
	n=$((n + 1))
	case $task in
	*"$1"*) printf '%s %s\n' "$n" "$task" ;;
	esac
done <"$file"
