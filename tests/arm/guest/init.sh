#!/bin/sh
# The guest's only process. Runs the script that scenario= names on the kernel's command line, and
# prints all that it left in /out as one archive. The judging is done outside, by pytest.
/bin/busybox --install -s /bin
export PATH=/bin PMUDB_DB=/out/pmudb.db
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
ip link set lo up
chmod 777 /out
cd /out || poweroff -f

# step NAME COMMAND...: keeps the command's output and status under that name.
step() {
    name=$1
    shift
    "$@" >"/out/$name.out" 2>"/out/$name.err"
    echo $? >"/out/$name.status"
}

# await COMMAND...: waits until the command succeeds, for a minute of the guest's time at most.
await() {
    for _ in $(seq 600); do
        "$@" && return
        sleep 0.1
    done
    echo "gave up waiting for: $*"
}

# shellcheck disable=SC1090 # any of the scripts beside this one
. "/${scenario:?}.sh"

dmesg -n 1
echo RESULTS-BEGIN
tar -cz -C /out . | base64
echo RESULTS-END
poweroff -f
