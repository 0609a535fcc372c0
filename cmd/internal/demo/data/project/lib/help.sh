# help: show the commands
for script in "$lib"/*.sh; do
	read -r _ usage <"$script"
	printf 'todo %s\n' "$usage"
done
