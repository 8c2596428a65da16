# shellcheck shell=sh
# A board with the static pmudb, and no library at all.
step files find / -xdev -type f
step work pmudb-static record --name work --tasks --profile -F 2999 \
    -e INST_RETIRED:u,CPU_CYCLES:u -- sh -c 'workload loops 20000000; shapes-static paths 200'
step report pmudb-static report work --json
step table pmudb-static sql "SELECT '5 µs █' AS a, 1 AS b"
step serve pmudb-static serve
