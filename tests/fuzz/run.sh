#!/bin/sh
# run.sh BUILD SECONDS [NAME...]
# Runs each fuzz target from its seeds. What it learns, and any input that fails, stays in BUILD.
set -eu

build=$1
seconds=$2
shift 2
# shellcheck disable=SC2046 # the names have no spaces
[ $# -gt 0 ] || set -- $(basename -s .c tests/fuzz/fuzz_*.c | sed 's/^fuzz_//')

if [ $# -gt 1 ]; then
    printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" "$0" "$build" "$seconds"
    exit
fi

name=$1
log=$build/$name.log
mkdir -p "$build/corpus/$name"
if ! "$build/tests/fuzz/fuzz_$name" -seed="${FUZZ_SEED:-1}" -max_total_time="$seconds" \
    -timeout=60 -rss_limit_mb=2048 -artifact_prefix="$build/$name-" \
    "$build/corpus/$name" "tests/fuzz/seeds/$name" >"$log" 2>&1; then
    tail -n 60 "$log"
    exit 1
fi
echo "$name: $(grep '^Done' "$log")"
