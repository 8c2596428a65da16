<category name="Cut short">
  <event event="0x01"
