#!/bin/sh
# Fails if a folder includes a header of a layer that it may not use (docs/architecture.md).
set -eu

status=0
check() {
    if grep -rnE '^#include "' "$1" | grep -vE "#include \"($1/|$2)"; then
        echo "$1/ may include only its own headers and: $2" >&2
        status=1
    fi
}

below='common/|schema/|catalog/|capture/'
check common 'common/'
check schema 'common/'
check catalog 'common/|schema/'
check capture 'common/|schema/|catalog/'
check importer "$below"
check sampler "$below"
check service "$below|sampler/host|sampler/describe/"
exit $status
