#!/bin/sh
# Prints the C source of asset_table (common/io/io.h) for FILE... An argument PATH=FILE embeds
# FILE under the name PATH. The assembler reads the files, which is quick and works cross-compiling.
set -eu

list() {
    printf '%s\n' "$@" | LC_ALL=C sort | grep -n .
}

echo '#include "common/io/io.h"'
list "$@" | while IFS=: read -r n entry; do
    printf '__asm__(".pushsection .rodata\\n.balign 8\\n.hidden asset_%s\\nasset_%s: .incbin \\"%s\\"\\n"\n' \
        "$n" "$n" "${entry#*=}"
    printf '        ".byte 0\\n.popsection");\n'
    printf 'extern const char asset_%s[] __attribute__((visibility("hidden")));\n' "$n"
done
echo 'const struct asset asset_table[] = {'
list "$@" | while IFS=: read -r n entry; do
    file=${entry#*=}
    printf '    {"%s", asset_%s, %s, "%s"},\n' "${entry%%=*}" "$n" "$(wc -c <"$file")" \
        "$(sha256sum <"$file" | cut -c1-16)"
done
echo '    {0}};'
