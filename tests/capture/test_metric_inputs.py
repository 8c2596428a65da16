"""Which counter a catalogue's formula reads, and as what number."""
import sqlite3

import pytest
from test_metrics import A53, import_counts, import_formulas, reported


def change(pmudb, statement, *values):
    """Makes an import what the recorder would have written."""
    connection = sqlite3.connect(pmudb.db)
    with connection:
        connection.execute(statement, values)
    connection.close()


def add_constant(pmudb, name, value):
    change(pmudb, "INSERT INTO capture_constant SELECT id, ?, ? FROM captures", name, value)


@pytest.fixture
def scaled(pmudb):
    """3 units of a counter whose event is the one that `bytes` reads."""
    def make(counter, unit):
        import_formulas(pmudb, {"bytes": ("UNC_LINES * 64", "1B")})
        import_counts(pmudb, {0: {counter: 3}}, [A53])
        change(pmudb, "UPDATE stored_series SET event = 'UNC_LINES', unit = ?", unit)
    return make


def formula(pmudb, text):
    return pmudb.json("query", "--points", "1", "--expr", text)["series"][0]["values"][0]


def test_a_memory_controllers_mib_are_lines_again(pmudb, scaled):
    scaled("uncore_imc/cas_count_read/", "MiB")
    assert reported(pmudb, "bytes") == {None: 3 << 20}
    assert formula(pmudb, "UNC_LINES") == 3 * 16384
    assert formula(pmudb, '"uncore_imc/cas_count_read/"') == 3


def test_another_unit_needs_the_scale_that_was_recorded(pmudb, scaled):
    scaled("uncore_iio/bw_in/", "MiB")
    assert "has only in MiB" in pmudb.run("query", "-M", "bytes", status=1).stderr
    add_constant(pmudb, "scale:uncore_iio/bw_in/", 0.25)
    assert reported(pmudb, "bytes") == {None: 12 * 64}


def test_a_metric_reads_the_copies_of_its_own_group(pmudb):
    import_counts(pmudb, {0: {"INST_RETIRED": 1000, "INST_RETIRED@branch_mpki": 2000,
                              "BR_MIS_PRED": 8, "L1D_CACHE_REFILL": 8, "L1I_CACHE_REFILL": 8}},
                  [A53])
    add_constant(pmudb, "l1d_cache_mpki@branch_mpki", 1)
    assert [reported(pmudb, f"{name}_mpki")[None] for name in
            ("branch", "l1d_cache", "l1i_cache")] == [4, 4, 8]


def test_an_event_that_the_machine_lacked_chooses_the_other_branch(pmudb):
    import_formulas(pmudb, {"either": ("NOVEL if has_event(NOVEL) else BR_MIS_PRED", "1")})
    import_counts(pmudb, {0: {"BR_MIS_PRED": 8}}, [A53])
    assert reported(pmudb, "either") == {}
    add_constant(pmudb, "has_event:NOVEL", 0)
    assert reported(pmudb, "either") == {None: 8}
