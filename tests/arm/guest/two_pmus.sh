# shellcheck shell=sh
# Each CPU has a PMU of its own, as the clusters of a big.LITTLE system do.
step host pmudb host --json
step machine pmudb record --name machine -a -e CPU_CYCLES --duration 1s
step pinned pmudb record --name pinned -e INST_RETIRED:u -- taskset 2 loop
step migrating pmudb record --name migrating -e INST_RETIRED:u,instructions:u \
    -- sh -c 'taskset 1 loop; taskset 2 loop'
step shared pmudb record --name shared --tasks -e INST_RETIRED:u,armv8_cortex_a72/inst_retired/u \
    -- sh -c 'taskset 1 loop; taskset 2 loop'
