#!/bin/sh
# Prints the C source of the command table (cli/command.h) for the commands NAME...
set -eu

echo '#include "cli/command.h"'
for name; do
    echo "extern const struct command cmd_$name;"
done
echo 'const struct command *const commands[] = {'
for name; do
    echo "    &cmd_$name,"
done
echo '    0};'
