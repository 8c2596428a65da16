#!/bin/sh
# initrd.sh SYSROOT FOLDER PROGRAM...
# Builds the guest's files in FOLDER: the programs, their libraries, busybox and the scenarios.
# Writes them to stdout as a cpio archive.
set -eu

sysroot=$1
root=$2
shift 2

copy_libraries() {
    for name in $(aarch64-linux-gnu-readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
        [ ! -e "$root/lib/$name" ] || continue
        cp -L "$(find "$sysroot/lib/" "$sysroot/usr/lib" -name "$name" | head -n 1)" "$root/lib/"
        copy_libraries "$root/lib/$name"
    done
}

rm -rf "$root"
mkdir -p "$root/bin" "$root/lib" "$root/proc" "$root/sys" "$root/dev" "$root/out"
for program in "$@" "$sysroot/../busybox"; do
    cp "$program" "$root/bin/"
    copy_libraries "$program"
done
ln -s busybox "$root/bin/sh"
cp "$(dirname "$0")"/guest/*.sh "$root/"
mv "$root/init.sh" "$root/init"
chmod -R a+rX "$root"

cd "$root"
find . | cpio --quiet -o -H newc -R 0:0
