# shellcheck shell=sh
# For any model of CPU, with or without a PMU.
step host pmudb host --json
step doctor pmudb doctor --json
step loop pmudb record --name loop -e INST_RETIRED:u -- loop
step default pmudb record --name default --duration 300ms
