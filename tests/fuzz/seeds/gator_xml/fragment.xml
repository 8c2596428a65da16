<!-- A made-up interconnect. -->
<counter_set name="Acme_Bus_cntX"><counter name="Acme_Bus_cnt0"/></counter_set>
<category name="Bus" counter_set="Acme_Bus_cntX" per_cpu="no">
  <counter_set name="Acme_Port_cnt" count="2"/>
  <option_set name="Port"><option event_delta="0x20" name="P1" description="Port 1"/></option_set>
  <event counter="Acme_Bus_ccnt" event="0xff" title="Bus" name="Cycles" class="delta" multiplier="0.5"/>
  <event event="010" option_set="Port" title="Bus" name="R &amp; W" description="a&#10;b" regex="x "/>
  <event event="1" config1="2" terms="event=1" mnemonic="READS" dclass="absolute" pmudb_x2061="b"/>
</category>
<spe id="acme_spe"><event bit="1"><![CDATA[text]]></event></spe>
<metric name="share" formula="READS / 2" scale="100" units="%" min_revision="1" max_revision="3"/>
<metric_group name="Bus" title="Bus"/>
