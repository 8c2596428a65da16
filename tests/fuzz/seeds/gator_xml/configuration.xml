<configurations revision="3" version="1">
  <configuration counter="Acme_B_cnt0" event="1b" count="100" cores="2" title="Reads"/>
  <template name="t"/>
</configurations>
