<counter_set name="Acme_One_cnt" count="3"/>
<category name="Acme One" counter_set="Acme_One_cnt" per_cpu="yes">
  <option_set name="Reach">
    <option event_delta="0x000" name="Near" description="Close by"/>
    <option event_delta="0x100" name="Far" description="Further out"/>
  </option_set>
  <event counter="Acme_One_ccnt" event="0x11" mnemonic="CPU_CYCLES" title="Clock" name="Cycles" description="Clock cycles"/>
  <event event="0x01" option_set="Reach" title="Parts" name="Widgets" description="Each sprocket made" colour="red"/>
  <event event="0x08" mnemonic="INST_RETIRED" title="Instructions" name="Retired" description="Instructions that finished"/>
  <event event="0x40" mnemonic="QUEUE_FULL" title="Queue" name="Full" description="The sprocket queue was full, &quot;&lt;é&gt;&quot;"/>
  <event event="0x41" mnemonic="QUEUE_IDLE" title="Queue" name="Idle" description="The queue was empty"/>
</category>
<counter_set name="Acme_Two_cnt" count="2"/>
<category name="Acme Two" counter_set="Acme_Two_cnt" per_cpu="yes">
  <event event="0x08" mnemonic="INST_RETIRED" title="Instructions" name="Retired" description="Instructions that finished"/>
  <event event="0x40" mnemonic="QUEUE_STALL" title="Queue" name="Stalled" description="The queue did not move"/>
  <event event="0x50" mnemonic="GEAR_SHIFT" title="Gears" name="Shifts" description="Changes of gear"/>
</category>
<counter_set name="Acme_Bus_cnt" count="2"/>
<category name="Acme Bus" counter_set="Acme_Bus_cnt">
  <option_set name="Port">
    <option event_delta="0x20" name="P1" description="The first port"/>
    <option event_delta="0x40" name="P2" description="The second port"/>
  </option_set>
  <event event="0x02" option_set="Port" title="Bus" name="Reads" description="Reads on a port"/>
</category>
<category name="Acme board">
  <event counter="acme_heat" title="Board" name="Heat" class="absolute" display="average" units="C" multiplier="0.5" average_cores="yes" description="How warm it is"/>
</category>
<metric_group name="queues" counter_set="Acme_One_cnt" title="Queues" description="How the queues fare"/>
<metric name="queue_full_pki" counter_set="Acme_One_cnt" formula="QUEUE_FULL / INST_RETIRED" scale="1000" units="per 1,000 instructions" groups="queues" title="Full queues" description="How often the queue fills"/>
<metric name="sprocket_yield" formula="sprockets / blanks" scale="100" units="%" title="Yield" description="Blanks that became sprockets"/>
