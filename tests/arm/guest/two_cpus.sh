# shellcheck shell=sh
# Two Cortex-A53s: the default configuration, the service, and a CPU that leaves and returns.
pmudb serve --listen 127.0.0.1:8417 2>serve.log &
service=$!
await grep -q listening serve.log
fetch() {
    wget -q -O - "http://127.0.0.1:8417/api/v1/$1"
}

step configuration fetch 'cpuids/host/configuration?format=xml'
step configured pmudb record --name configured --config configuration.out -a -- loop
step default pmudb record --name default --duration 500ms
step served-host fetch host
step served-query fetch 'captures/configured/query?counter=CPU_CYCLES&agg=sum&by=cpu'

# Whether CPU 1 has been measured in at least five ticks since the given mark, or missed in five.
has_ticks() {
    [ "$(pmudb sql --format csv "SELECT count(*) FROM samples s JOIN captures c ON c.id = s.capture
        WHERE c.name = 'hotplug' AND counter = 'CPU_CYCLES' AND cpu = 1 AND value $1
        AND t_ns > (SELECT ifnull(max(t_ns), 0) FROM marks WHERE capture = c.id)" |
        tail -n 1 | tr -dc 0-9)" -ge 5 ]
}
set_online() {
    pmudb mark hotplug "online $1"
    echo "$1" >/sys/devices/system/cpu/cpu1/online
}
step hotplug-tasks pmudb record --name hotplug-tasks -a --tasks -e CPU_CYCLES \
    --sample cpu-clock -F 199 \
    -- sh -c 'until [ -e /stop ]; do sleep 1; done; taskset 2 loop' &
tasks_recorder=$!
step hotplug pmudb record --name hotplug -a -I 100ms \
    -e '{CPU_CYCLES,INST_RETIRED},Linux_cpu_idle,cpu-clock' -- sh -c 'until [ -e /stop ]; do sleep 1; done' &
recorder=$!
await has_ticks 'IS NOT NULL'
set_online 0
step offline-host pmudb host --json
step offline-cpu pmudb record --name offline-cpu -C 1 -e CPU_CYCLES --duration 200ms
await has_ticks 'IS NULL'
set_online 1
await has_ticks 'IS NOT NULL'
touch /stop
wait $recorder $tasks_recorder

kill $service
wait $service
