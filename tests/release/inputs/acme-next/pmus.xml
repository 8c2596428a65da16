<pmus version="2">
  <pmu id="Acme_Two" cpuid="0x99002" core_name="Acme Two/B" pmnc_counters="4"/>
</pmus>
