<configurations revision="3">
  <configuration counter="Acme_One_cnt0" event="0x77"/>
  <configuration counter="Acme_One_cnt0" event="0x40"/>
  <configuration counter="Acme_One_cnt7" event="0x41"/>
  <configuration counter="Acme_One_cnt1"/>
  <configuration counter="No_such_counter"/>
</configurations>
