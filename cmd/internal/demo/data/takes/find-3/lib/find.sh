# find TEXT: show the tasks that contain TEXT
n=0
while IFS= read -r task; do
	n=$((n + 1))
	case $task in
	*"$1"*) printf '%s %s\n' "$n" "$task" ;;
	esac
done <"$file"
