#!/bin/sh
# make-manual.sh PMUDB PREFIX
# Prints the man page. Its commands come from the binary's own help, so the two cannot drift.
set -eu

pmudb=$1
template=$(dirname "$0")/pmudb.1.in
version=$("$pmudb" --version | cut -d' ' -f2)

describe() {
    echo ".SS $1"
    "$pmudb" help "$1" | sed 's/\\/\\e/g; s/-/\\-/g; s/^[.'\'']/\\\&&/' | awk '
        /^Usage:/ { part = "usage"; print ".nf" }
        /^Options:/ { part = "options"; next }
        /^Examples:/ { part = "examples"; print ".PP\n.RS\n.nf"; next }
        /^$/ { if (part == "usage") { print ".fi"; part = "text" } gap = 1; next }
        part == "usage" { print "\\fB" substr($0, 8) "\\fR"; next }
        part == "text" { if (gap) print ".PP"; gap = 0; print; next }
        part == "examples" { print substr($0, 3); next }
        /^  (\\-., |    )\\-\\-/ {
            sub(/^ +/, "")
            skip = /^(\\-h, |\\-\\-db )/
            n = split($0, cells, /   */)
            if (!skip) print ".TP\n\\fB" cells[1] "\\fR" (n > 1 ? "\n" cells[2] : "")
            next
        }
        !skip { sub(/^ +/, ""); print }
        END { if (part == "examples") print ".fi\n.RE" }'
}

{
    sed '/^@COMMANDS@$/,$d' "$template"
    "$pmudb" --help | sed -n 's/^  \([a-z]*\) .*/\1/p' | while read -r name; do
        describe "$name"
    done
    sed '1,/^@COMMANDS@$/d' "$template"
} | sed "s|@VERSION@|$version|; s|@PREFIX@|$2|"
