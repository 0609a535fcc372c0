# list: show the tasks, with their numbers
n=0
while IFS= read -r task; do
	n=$((n + 1))
	printf '%s %s\n' "$n" "$task"
done <"$file"
