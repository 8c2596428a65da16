#!/bin/sh
# Prints the C source of the command table (cli/invocation/invocation.h) for the commands NAME...
set -eu

echo '#include "cli/invocation/invocation.h"'
for name; do
    echo "extern const struct command cmd_$name;"
done
echo 'const struct command *const commands[] = {'
for name; do
    echo "    &cmd_$name,"
done
echo '    0};'
