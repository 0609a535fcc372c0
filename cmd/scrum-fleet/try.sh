#!/usr/bin/env bash
# try.sh TEMPORAL BIN PORT [REPO] runs a server and two workers until Ctrl-C.
# `make fleet` calls it. Without REPO, they serve the project of `scrum demo`.
set -euo pipefail
temporal=$1 bin=$2 address=127.0.0.1:$3
# make leaves REPO unquoted, for the sake of ~, so a path with spaces comes in pieces.
repo=${4:+$(git -C "${*:4}" rev-parse --show-toplevel)}

dir=$(mktemp -d "${TMPDIR:-/tmp}/scrum-fleet.XXXXXX")
server='' workers=()
# stop sends TERM, passes on each further Ctrl-C, and returns when all have ended.
stop() {
	# shellcheck disable=SC2064 # These are the processes of this call.
	trap "kill $* 2>/dev/null || true" INT TERM
	kill "$@" 2>/dev/null || true
	for pid; do
		while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
	done
}
finish() {
	# A worker drains on TERM, and needs the server for that.
	stop ${workers[@]+"${workers[@]}"}
	stop $server
	trap '' INT TERM
	rm -rf "$dir"
}
trap finish EXIT
trap 'exit 0' INT TERM
# Each gets a process group of its own, so that Ctrl-C reaches only this script.
set -m

TEMPORAL_VERSION_CHECK_DISABLED=1 "$temporal" server start-dev --headless --ip 127.0.0.1 --port "$3" \
	>"$dir/server.log" 2>&1 </dev/null &
server=$!
until grep -qs Server: "$dir/server.log"; do
	kill -0 "$server" 2>/dev/null || { cat "$dir/server.log"; echo "The server did not start: FLEET_PORT chooses another port."; exit 1; } >&2
	sleep 0.2
done

# The remote is a temporary directory, where nothing is published.
settings="fleet: {address: \"$address\", remote: fleet, publish_unpushed: true}"
if [ -z "$repo" ]; then
	SCRUM_BOARD=off "$bin/scrum" demo "$dir/demo" >"$dir/demo.log" 2>&1 </dev/null || { cat "$dir/demo.log" >&2; exit 1; }
	goal=$(cd "$dir/demo" && "$bin/scrum" status --json | sed -n 's/^  "goal": \(.*\),$/\1/p')
	git clone --quiet --single-branch --no-tags "$dir/demo" "$dir/project"
	git -C "$dir/project" config include.path "$dir/demo/.git/config"
	git -C "$dir/project" remote add fleet "$dir/remote.git"
	sed '/^fleet:/d' "$dir/demo/.scrum/config.yaml" >"$dir/project/.scrum/config.yaml"
	echo "$settings" >>"$dir/project/.scrum/config.yaml"
	steps="cd $dir/project
  $bin/scrum $goal"
else
	steps="cd $(printf %q "$repo")
  git remote add fleet $dir/remote.git
  mkdir -p .scrum && printf '\\n%s\\n' '$settings' >> .scrum/config.yaml
  $bin/scrum \"<goal>\"

Take the remote and that line out again afterwards."
fi

git clone --quiet --bare "${repo:-$dir/project}" "$dir/remote.git"
for name in one two; do
	git clone --quiet "$dir/remote.git" "$dir/$name"
	for key in user.name user.email; do
		git -C "$dir/$name" config "$key" "$(git -C "${repo:-$dir/project}" config "$key")"
	done
	(cd "$dir/$name" && XDG_STATE_HOME=$dir/state exec "$bin/scrum-fleet" worker --address "$address" --remote origin --name "$name") </dev/null &
	workers+=($!)
done

printf 'A server and two workers run until Ctrl-C. In another terminal:\n\n  %s\n\n' "$steps"
set +m
wait "${workers[@]}"
