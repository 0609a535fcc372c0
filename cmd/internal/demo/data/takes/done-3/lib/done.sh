# done N: tick off task N
n=0
tasks=
found=no
while IFS= read -r task; do
	n=$((n + 1))
	if [ "$n" = "$1" ]; then
		task="[x]${task#???}"
		found=yes
	fi
	tasks="$tasks$task
"
done <"$file"

if [ "$found" = no ]; then
	echo "todo: there is no task $1" >&2
	exit 1
fi
printf %s "$tasks" >"$file"
