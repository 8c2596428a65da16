<pmus version="2">
  <pmu id="Acme_One" cpuid="0x99001" core_name="Acme One" pmnc_counters="3"/>
  <pmu id="Acme_Two" cpuid="0x99002" core_name="Acme Two/B" pmnc_counters="2"/>
  <uncore_pmu id="acme_bus" core_name="Acme Bus" counter_set="Acme_Bus" pmnc_counters="2"/>
</pmus>
