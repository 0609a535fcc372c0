# add TEXT: put a task on the list
printf '[ ] %s\n' "$*" >>"$file"
