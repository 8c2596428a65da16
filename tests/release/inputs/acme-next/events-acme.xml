<events>
  <counter_set name="Acme_Two_cnt" count="4"/>
  <category name="Acme Two" counter_set="Acme_Two_cnt" per_cpu="yes">
    <event event="0x40" title="Queue" name="Stuck" description="Nothing left the queue"/>
    <event event="0x51" mnemonic="GEAR_SLIP" title="Gears" name="Slips" description="A gear slipped"/>
  </category>
</events>
