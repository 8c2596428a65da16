#!/bin/sh
# packages.sh check|install GROUP...
# Finds what a kind of work needs and this machine lacks; then names it, or installs it with apt.
# Servers are unpacked into $PEERS instead: installing them would start them on every interface.
set -eu

PKG_CONFIG=${PKG_CONFIG:-pkg-config}
PYTHON=${PYTHON:-/usr/bin/python3}
DYGRAPHS=${DYGRAPHS:-/usr/share/javascript/dygraphs}
PEERS=${PEERS:-build/peers}
PATH=$PATH:/usr/sbin:/sbin:$PEERS/usr/bin:$PEERS/usr/sbin

perf_package=linux-perf
if grep -qsx 'ID=ubuntu' /etc/os-release; then
    perf_package=linux-tools-generic
fi

# groups, Debian package, how to probe for it, what to probe for
needs() {
    compiler=${CC:-cc}
    cat <<EOF
build gcc program ${compiler%% *}
build libc6-dev header stdio.h
build pkg-config program $PKG_CONFIG
build libsqlite3-dev library sqlite3
build libxml2-dev library libxml-2.0
build libmicrohttpd-dev library libmicrohttpd
build libjansson-dev library jansson
build libdw-dev library libdw
build liblzma-dev library liblzma
build zlib1g-dev library zlib
build libiberty-dev archive libiberty.a
run,test,bench curl program curl
test libcmocka-dev library cmocka
run,test,bench,browser,arm,fleet sqlite3 program sqlite3
test,bench,browser,arm,fleet python3-pytest module pytest
test,arm python3-pytest-xdist module xdist
test python3-jsonschema module jsonschema
test,bench $perf_package program perf
test libpfm4 package -
test openssl program openssl
test iproute2 program ip
test jq program jq
test golang-go program go
test libcap2-bin program setcap
test git program git
test,fleet prometheus server promtool
fleet,bench victoria-metrics server victoria-metrics
bench nginx,nginx-light server nginx
bench wrk program wrk
bench hyperfine program hyperfine
bench sysstat program pidstat
bench time file /usr/bin/time
bench libxml2-utils program xmllint
browser chromium program chromium
browser fonts-dejavu-core package -
browser chromium-driver program chromedriver
browser python3-selenium module selenium
lint nodejs program node
lint npm program npm
lint clang-format program clang-format
lint clang-tidy program clang-tidy
lint shellcheck program shellcheck
lint flake8 module flake8
package mandoc program mandoc
fuzz clang program clang
fuzz libclang-rt-dev fuzzer -
deb dpkg-dev program dpkg-shlibdeps
musl musl-tools program musl-gcc
static libbz2-dev archive libbz2.a
arm qemu-system-arm program qemu-system-aarch64
arm,arm64 gcc-aarch64-linux-gnu program aarch64-linux-gnu-gcc
arm,arm64 libc6-dev-arm64-cross package -
arm,armhf gcc-arm-linux-gnueabihf program arm-linux-gnueabihf-gcc
arm,armhf libc6-dev-armhf-cross package -
arm cpio program cpio
arm device-tree-compiler program fdtput
EOF
}

present() {
    case $2 in
    program | server) command -v "$3" ;;
    library) "$PKG_CONFIG" --exists "$3" ;;
    header) echo "#include <$3>" | ${CC:-cc} -E - ;;
    archive) ${CC:-cc} -print-file-name="$3" | grep / ;;
    file) test -e "$3" ;;
    module) "$PYTHON" -c "import $3" ;;
    package) dpkg-query -W -f '${Status}' "$1" | grep 'ok installed' ;;
    fuzzer) echo 'int LLVMFuzzerTestOneInput;' | clang -fsanitize=fuzzer -x c -o /dev/null - ;;
    esac </dev/null >/dev/null 2>&1
}

# missing servers|others GROUP...
missing() {
    wanted=$1
    shift
    needs | while read -r groups package probe subject; do
        kind=others
        [ "$probe" != server ] || kind=servers
        for group; do
            case "$kind,$groups," in "$wanted"*",$group,"*)
                present "$package" "$probe" "$subject" || printf ' %s' "$package" | tr , ' '
                break
                ;;
            esac
        done
    done
}

show_and_run() {
    echo "+ $*" >&2
    "$@"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        show_and_run "$@"
    else
        show_and_run sudo "$@"
    fi
}

unpack() {
    mkdir -p "$PEERS"
    (
        cd "$PEERS"
        show_and_run apt-get download -qq "$@"
        for archive in ./*.deb; do
            dpkg -x "$archive" .
            rm "$archive"
        done
    )
}

name_missing() {
    echo "Missing, by their Debian names:$*"
    echo "On Debian or Ubuntu: sudo apt-get install$*"
    command -v apt-get >/dev/null || cat <<EOF
Elsewhere, these should give all that the build needs. They are untested.
  Fedora: sudo dnf install gcc make pkgconf sqlite-devel libxml2-devel libmicrohttpd-devel jansson-devel elfutils-devel xz-devel zlib-devel binutils-devel
  Arch:   sudo pacman -S --needed gcc make pkgconf sqlite libxml2 libmicrohttpd jansson libelf xz zlib binutils
  Alpine: apk add build-base linux-headers pkgconf sqlite-dev libxml2-dev libmicrohttpd-dev jansson-dev elfutils-dev xz-dev zlib-dev binutils-dev
EOF
}

action=$1
shift
packages=$(missing others "$@")
servers=$(missing servers "$@")
[ "$action" = check ] || command -v apt-get >/dev/null || action=check

if [ -n "$packages$servers" ]; then
    if [ "$action" = check ]; then
        name_missing "$packages$servers" >&2
        exit 1
    fi
    as_root apt-get update -qq
fi

# The build can do without dygraphs, which Ubuntu 22.04 and most others do not package.
if [ "$1" = build ] && [ ! -e "$DYGRAPHS/dygraph.min.js" ]; then
    if [ "$action" = install ] && apt-cache show libjs-dygraphs 2>/dev/null | grep -q .; then
        packages="$packages libjs-dygraphs"
    else
        echo "There is no $DYGRAPHS/dygraph.min.js, so the dashboard will have no line charts." >&2
        echo "Install libjs-dygraphs, or give make DYGRAPHS=FOLDER: see docs/operating.md." >&2
    fi
fi
# shellcheck disable=SC2086 # the lists are meant to split
[ -z "$packages" ] ||
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
# shellcheck disable=SC2086
[ -z "$servers" ] || unpack $servers
