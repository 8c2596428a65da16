#!/bin/sh
# check-layers.sh BUILD
# Fails if an include or a call points the wrong way (docs/architecture.md).
set -eu

# Each layer, the layers that it may use, and its parts, lowest first.
layers() {
    cat <<EOF
common - base text number json io
schema common
catalog common,schema spelling model formula storage lookup change builtin metrics diff export answers
capture common,schema,catalog model block storage select metrics query report tasks profile sql export
importer common,schema,catalog,capture reading staging gator arm pmu_events csv perfmon perf_stat stacks foreign database import
sampler common,schema,catalog,capture host perf sources plan tasks symbols stacks describe record
service common,schema,catalog,capture,sampler http api
cli common,schema,catalog,capture,importer,sampler,service print invocation commands
EOF
}

sources=$(layers | while read -r layer _; do find "$layer" -name '*.[ch]' -o -name '*.inc'; done)

# shellcheck disable=SC2086 # the list is meant to split
layers | awk '
    function refuse(why) { print FILENAME ":" FNR ": " why; failed = 1 }
    function folder(path) { sub("/[^/]*$", "", path); return path }
    function layer(path) { sub("/.*", "", path); return path }
    NR == FNR {
        uses[$1] = "," $2 ","
        for (i = 3; i <= NF; i++)
            rank[$1 "/" $i] = i
        if (NF == 2 || $1 == "cli") # one part, or main.c above the parts
            rank[$1] = NF + 1
        next
    }
    FNR == 1 {
        here = folder(FILENAME)
        contract = here
        sub(".*/", "", contract)
        if (!(here in rank))
            refuse(here "/ is not in the list of parts, in scripts/check-layers.sh")
        else if (FILENAME ~ /\.h$/ && FILENAME !~ "/(internal|" contract ")\\.h$")
            refuse("the headers of a part are " contract ".h and internal.h")
    }
    /^#include "/ {
        split($0, quoted, "\"")
        there = folder(quoted[2])
        if (there == here)
            next
        if (quoted[2] !~ /\.h$/ || quoted[2] ~ /\/internal\.h$/)
            refuse(quoted[2] " is private to " there "/")
        else if (layer(there) != layer(here) ? !index(uses[layer(here)], "," layer(there) ",") \
                                             : rank[there] > rank[here])
            refuse(here "/ may not use " there "/")
    }
    END { exit failed }' - $sources >&2

# Within a part, files call one way too. tsort names the files of a loop.
objects=$(echo "$sources" | sed -n "s|\(.*\)\.c$|$1/\1.o|p")
# shellcheck disable=SC2086
symbols=$(nm -A -g -P $objects)
echo "$symbols" | awk '
    $3 == "U" { callers[$2] = callers[$2] " " $1; next }
    { home[$2] = $1 }
    END {
        for (name in callers)
            if (name in home)
                for (i = split(callers[name], files, " "); i > 0; i--)
                    print files[i], home[name]
    }' | tsort >/dev/null
