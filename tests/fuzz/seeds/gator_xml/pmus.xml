<?xml version="1.0" encoding="ISO-8859-1"?>
<pmus version="2">
  <pmu id="Acme_B" counter_set="Acme_A" cpuid="0x7a001" core_name="B" pmnc_counters="4">
    <cpuid id="0x7a002" min_revision="3"/><cpuid pattern="Acme-6-(1|2[0-9]+)"/>
  </pmu>
  <uncore_pmu pmnc_name="bus%d" core_name="Acme_Bus" has_cycles_counter="no" pmudb_compat="4.*"/>
  <smmuv3 id="SMMUv3_TCU_1" core_name="MMU"/>
</pmus>
