# done N: tick off task N
n=0
tasks=
while IFS= read -r task; do
	n=$((n + 1))
	if [ "$n" = "$1" ]; then
		task="[x]${task#???}"
	fi
	tasks="$tasks$task
"
done <"$file"

if [ "$1" -gt "$n" ]; then
	echo "todo: there is no task $1" >&2
	exit 1
fi
printf %s "$tasks" >"$file"
