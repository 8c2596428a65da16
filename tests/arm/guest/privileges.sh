# shellcheck shell=sh
# An ordinary user at each perf_event_paranoid level, from Debian's own 3 down.
step root pmudb doctor --json
step perfmon-3 as-user --perfmon pmudb doctor --json
step refused as-user pmudb record --name refused -e INST_RETIRED -- loop
step default as-user pmudb record --name default --duration 500ms
for level in 3 2 1 0 -1; do
    echo "$level" >/proc/sys/kernel/perf_event_paranoid
    step "user$level" as-user pmudb doctor --json
done

echo 2 >/proc/sys/kernel/perf_event_paranoid
step perfmon-2 as-user --perfmon pmudb doctor --json
step user-loop as-user pmudb record --name user-loop -e INST_RETIRED -- loop
step user-machine as-user pmudb record --name user-machine -a -e INST_RETIRED --duration 200ms
step user-threads as-user pmudb record --name user-threads --tasks -e INST_RETIRED \
    -- workload loops 100000000
step perfmon-threads as-user --perfmon pmudb record --name perfmon-threads --tasks \
    -e INST_RETIRED:u -- workload loops 100000000
