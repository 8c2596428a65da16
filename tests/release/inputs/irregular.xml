<category name="Odd" counter_set="Odd_cnt">
  <event event="twelve" title="Odd" name="Unreadable"/>
</category>
