#!/bin/sh
# sysroot.sh ARCHITECTURE FOLDER [KERNEL-PACKAGE]
# Unpacks Debian's libraries for another architecture into FOLDER/root; or, once that is done, adds
# a kernel and busybox. apt keeps its lists and downloads in FOLDER too, so this needs no root and
# leaves the machine's dpkg state alone.
set -eu

architecture=$1
mkdir -p "$2/lists/partial" "$2/cache/archives/partial"
cd "$2"
kernel=${3:-}
root=$PWD/root

foreign() {
    program=$1
    shift
    "$program" -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
        -o "Dir::State::Lists=$PWD/lists" -o Dir::State::status=/dev/null \
        -o "Dir::Cache=$PWD/cache" -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" "$@"
}

foreign apt-get update
if [ -n "$kernel" ]; then
    image=$(foreign apt-cache depends "$kernel" | awk '/Depends: linux-image/ { print $2; exit }')
    rm -f ./*.deb
    foreign apt-get download "$image" busybox-static
    dpkg --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz
    dpkg --fsys-tarfile busybox-static_*.deb | tar -xO --wildcards '*/bin/busybox' >busybox
    chmod +x busybox
    exit
fi

foreign apt-get install -y --download-only --no-install-recommends \
    libsqlite3-dev libxml2-dev libmicrohttpd-dev libjansson-dev libdw-dev liblzma-dev \
    libiberty-dev libbz2-dev
foreign apt-get autoclean

rm -rf "$root"
for archive in cache/archives/*.deb; do
    dpkg -x "$archive" "$root"
done
# An absolute link would lead out of the sysroot, to this machine's libraries.
find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
done
# Where /usr is merged, packages ship nothing in /lib but linker scripts still name it.
[ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
