<?xml version="1.0" encoding="UTF-8"?>
<configurations revision="3">
  <configuration counter="Acme_One_ccnt" event="0x11"/>
  <configuration counter="Acme_One_cnt0" event="0x101"/>
  <configuration counter="Acme_One_cnt1" event="0x40"/>
</configurations>
