# shellcheck shell=bash
# What the test scripts share: a scratch folder, and failing with a reason.
set -euo pipefail
scratch=$(mktemp -d)

clean_up() {
	local job

	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null || true
	done
	rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
	echo "FAILED: $*" >&2
	tail -n 30 "$scratch"/*.out "$scratch"/*.err >&2 2>/dev/null || true
	exit 1
}

# has FILE PATTERN
has() {
	grep -qE -- "$2" "$scratch/$1" || fail "$1 lacks: $2"
}

# Runs every function whose name starts with test_, or only those named.
run_tests() {
	local name names=("$@")

	((${#names[@]})) || mapfile -t names < <(compgen -A function test_)
	for name in "${names[@]}"; do
		echo "$name"
		rm -f "$scratch"/*.out "$scratch"/*.err
		"$name"
	done
}

# await FILE PATTERN
await() {
	local until=$((SECONDS + 60))

	until grep -qsE -- "$2" "$scratch/$1"; do
		((SECONDS < until)) || fail "$1 never showed: $2"
		sleep 0.02
	done
}
