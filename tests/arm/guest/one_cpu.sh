# shellcheck shell=sh
# A Cortex-A53 alone, where QEMU's count of instructions is exact.
step host pmudb host --json
step doctor pmudb doctor --json
step events pmudb events host --json
step loop pmudb record --name loop -I 10ms -e INST_RETIRED:u,CPU_CYCLES:u -- loop
step spellings pmudb record --name spellings \
    -e r08:u,instructions:u,armv8_pmuv3/inst_retired/u -- loop
step ipc pmudb record --name ipc -M ipc -- loop
step ipc-report pmudb report ipc --json

others=L1I_CACHE_REFILL,L1I_TLB_REFILL,L1D_CACHE_REFILL,L1D_CACHE,L1D_TLB_REFILL,LD_RETIRED
step multiplexed pmudb record --name multiplexed -a -I 100ms \
    -e "INST_RETIRED,$others,ST_RETIRED,EXC_TAKEN,BR_MIS_PRED,BR_PRED,MEM_ACCESS" \
    -- sh -c 'for i in 1 2 3 4 5; do loop; done'
step threads pmudb record --name threads --tasks -e INST_RETIRED:u,CPU_CYCLES:u \
    -- workload loops 100000000
step threads-top pmudb top threads --by thread -M ipc --json
step turns pmudb record --name turns --tasks \
    -e "INST_RETIRED,$others,ST_RETIRED,EXC_TAKEN,BR_MIS_PRED" -- sh -c 'loop; loop'
step turns-top pmudb top turns -e INST_RETIRED --json
step group pmudb record --name group -e "{CPU_CYCLES,INST_RETIRED}" -- loop
step large-group pmudb record --name large-group -e "{INST_RETIRED,$others}" -- loop
# A pinned event holds one counter, as the NMI watchdog does, while the inner pmudb plans for six.
six=INST_RETIRED,L1I_CACHE_REFILL,L1I_TLB_REFILL,L1D_CACHE_REFILL,L1D_CACHE,L1D_TLB_REFILL
hold="pmudb record --db /out/holder.db -a -e r08:D --"
# shellcheck disable=SC2086 # hold is a command and its words
{
    step held $hold pmudb record --name held -e "$six" -- loop
    step held-group $hold pmudb record --name held-group -e "{$six}" -- loop
}
step foreign-event pmudb record --name foreign-event -e STALL_BACKEND_MEM -- loop
step unlisted-code pmudb record --name unlisted-code -e r7777 -- loop

step configuration pmudb config make --cpuid host -e CPU_CYCLES,INST_RETIRED
step made pmudb record --name made --config configuration.out -- loop

step tables pmudb record --name tables --profile -F 2999 -- shapes-omit paths 200
step pointers pmudb record --name pointers --stacks fp -F 2999 -- shapes-no-omit paths 200
# QEMU notices an overflow only at the next exception, so leaves are found with the clock.
step odd-frames pmudb record --name odd-frames --sample cpu-clock --period 300000 -- sh -c \
    'shapes-omit signalled 10; shapes-no-omit timing 15; shapes-no-omit calling 15
    shapes-no-omit compiled 15'
echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
step throttled pmudb record --name throttled --period 100000 -- shapes-omit paths 20

# The wall clock goes forward by 1,000 s, and then back by 300 s. Each mark says what it showed.
date -s @1700000000 >/dev/null
# shellcheck disable=SC2016 # for the inner shell
step stepped pmudb record --name stepped -a -I 100ms -e CPU_CYCLES -- sh -c '
    for jump in 0 1000 -300; do
        [ $jump = 0 ] || date -s @$(($(date +%s) + jump)) >/dev/null
        sleep 1
        date +%s >$PMUDB_MARKS
        sleep 1
    done'
step stepped-timeline pmudb query --timeline stepped --step 10s --json
