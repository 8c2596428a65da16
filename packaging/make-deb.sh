#!/bin/sh
# make-deb.sh BUILD VERSION
# Packs the tree that `make deb` installed under BUILD/deb/debian/pmudb.
set -eu
umask 022

version=$2
architecture=$(dpkg --print-architecture)
cd "$1/deb"
root=debian/pmudb
docs=$root/usr/share/doc/pmudb

strip --remove-section=.comment "$root/usr/bin/pmudb"
gzip -9n "$root/usr/share/man/man1/pmudb.1"
{
    cat "$docs/LICENSE"
    # The binary embeds dygraphs, so its notice travels with the package.
    if [ -f /usr/share/doc/libjs-dygraphs/copyright ]; then
        printf '\nThe dashboard embeds dygraphs:\n\n'
        cat /usr/share/doc/libjs-dygraphs/copyright
    fi
    cat <<'EOF'

The program contains the demanglers of GNU libiberty, copyright the Free Software Foundation:
cp-demangle.c is under the GPL, version 2 or later, and rust-demangle.c under the LGPL, version 2
or later, each with an exception that permits linking; safe-ctype.c is under that LGPL with no
exception. Their source is Debian's package libiberty, and pmudb's Makefile links it with any
other build of that. The licences are in /usr/share/common-licenses.

It loads libelf and libdw of elfutils (LGPL 3 or later, or GPL 2 or later) as shared libraries.
EOF
} >"$docs/copyright"

echo 'Source: pmudb' >debian/control # dpkg-shlibdeps wants one
depends=$(dpkg-shlibdeps -O "$root/usr/bin/pmudb" | sed -n 's/^shlibs:Depends=//p')
size=$(du -sk "$root" | cut -f1)
mkdir -p "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<EOF
Package: pmudb
Version: $version
Architecture: $architecture
Maintainer: ${DEB_MAINTAINER:-The pmudb authors}
Installed-Size: $size
Depends: ${depends:?}
Suggests: sqlite3
Section: devel
Priority: optional
Description: catalogue, recorder and service for CPU performance counters
 pmudb keeps what a CPU can count, and what it did count, in one SQLite file,
 and answers questions about both on the command line, over HTTP and in SQL.
EOF
dpkg-deb --root-owner-group --build "$root" "../pmudb_${version}_$architecture.deb"
