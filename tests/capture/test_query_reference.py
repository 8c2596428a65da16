"""`query` and the views against the plain reference, on seeded random captures."""
import random

import pytest

from query_reference import SECOND, Bucket, assert_series, random_capture, recorded_capture, seconds

AGGS = ["sum", "rate", "mean", "min", "max", "last", "time_mean", "p50", "p99.9"]
# Around the length of a span, and past that of a chapter.
SHAPES = [(1, False), (255, True), (256, False), (257, True), (1500, False), (8600, True),
          (9000, "recorded")]


@pytest.fixture(scope="module", params=SHAPES, ids=lambda shape: f"{shape[0]}-ticks")
def case(request, module_pmudb):
    count, steady = request.param
    capture = (recorded_capture(count, count) if steady == "recorded"
               else random_capture(count, count, steady))
    module_pmudb.run("import", module_pmudb.write(f"c{count}.csv", capture.csv()))
    capture.interval = module_pmudb.json("captures", "latest")["interval_ns"]
    return module_pmudb, capture, random.Random(count)


def windows(capture, rng, count):
    """(from, to, step): the whole capture, then parts whose edges are on ticks or anywhere."""
    end = capture.times[-1]
    yield 0, end, end
    if end > 500 * SECOND:  # buckets of whole spans, which digests answer
        yield 25 * SECOND * rng.randrange(3), end, 25 * SECOND * rng.randrange(1, 4)
    for _ in range(count):
        edges = {rng.choice([rng.choice(capture.times), rng.randrange(end + SECOND)])
                 for _ in range(2)}
        start, stop = sorted(edges) if len(edges) == 2 and min(edges) < end else (0, end)
        yield start, stop, max(1, (stop - start) // rng.choice([1, 2, 3, 7, 40, 300]))


def ask(pmudb, window, *args):
    start, stop, step = window
    body = pmudb.json("query", "--from", seconds(start), "--to", seconds(stop),
                      "--step", seconds(step), *args)
    assert body["t"] == pytest.approx([(t + step) / SECOND for t in range(*window)], abs=1e-10)
    return body["series"]


@pytest.mark.parametrize("agg", AGGS)
def test_every_counter_combined(case, agg):
    pmudb, capture, rng = case
    for window in windows(capture, rng, 2):
        answer = ask(pmudb, window, "--agg", agg)
        assert [series["counter"] for series in answer] == list(capture.kinds)
        for series in answer:
            keys = capture.keys(series["counter"])
            assert_series(series, [capture.aggregate(keys, bucket, agg)
                                   for bucket in capture.buckets(*window)])


def test_by_cpu_and_device(case):
    pmudb, capture, rng = case
    for window in windows(capture, rng, 3):
        agg = rng.choice(AGGS)
        answer = ask(pmudb, window, "--agg", agg, "--by", "cpu", "--by", "device")
        keys = [(series["counter"], series["cpu"], series["device"]) for series in answer]
        assert sorted(keys, key=str) == sorted(capture.series, key=str)
        for key, series in zip(keys, answer):
            assert_series(series, [capture.aggregate([key], bucket, agg)
                                   for bucket in capture.buckets(*window)])


def test_some_cpus(case):
    pmudb, capture, rng = case
    for window in windows(capture, rng, 3):
        (series,) = ask(pmudb, window, "-e", "work", "--cpu", "0-1,3", "--agg", "max")
        assert_series(series, [capture.aggregate(capture.keys("work", [0, 1, 3]), bucket, "max")
                               for bucket in capture.buckets(*window)])


def test_a_formula_uses_only_what_every_input_measured(case):
    pmudb, capture, rng = case
    for window in windows(capture, rng, 3):
        answer = ask(pmudb, window, "--expr", "work / time")
        answer += ask(pmudb, window, "--expr", "work / time", "--by", "cpu")
        assert [series["cpu"] for series in answer] == [None, 0, 1, 2, 3]
        for series in answer:
            cpus = series["cpu"] is not None and [series["cpu"]]
            inputs = capture.keys("work", cpus), capture.keys("time", cpus)
            assert_series(series, [capture.ratio(*inputs, bucket)
                                   for bucket in capture.buckets(*window)])


def test_split_counters(case):
    pmudb, capture, rng = case
    for window in windows(capture, rng, 4):
        for agg, by in (("sum", []), (rng.choice(["rate", "time_mean"]), []),
                        (rng.choice(AGGS), ["--by", "cpu,device"])):
            buckets = {rule: capture.buckets(*window, rule) for rule in ("shared", "held")}
            for series in ask(pmudb, window, "--split", "--agg", agg, *by):
                counter = series["counter"]
                keys = [(counter, series["cpu"], series["device"])] if by else capture.keys(counter)
                assert_series(series, [capture.aggregate(keys, bucket, agg)
                                       for bucket in buckets[capture.rule(counter, agg)]])


@pytest.mark.parametrize("options, rule, agg", [
    ([], "whole", None), (["--split"], "shared", None), (["--agg", "p90"], "whole", "p90")])
def test_a_formula_and_whether_it_is_an_estimate(case, options, rule, agg):
    pmudb, capture, rng = case
    inputs = capture.keys("work"), capture.keys("time")
    for window in windows(capture, rng, 4):
        (series,) = ask(pmudb, window, "--expr", "work / time", *options)
        buckets = capture.buckets(*window, rule)
        assert_series(series, [capture.ratio(*inputs, bucket, agg) for bucket in buckets])
        assert series["estimate"] == any(capture.is_scaled(sum(inputs, []), i)
                                         for bucket in buckets for i in bucket)


@pytest.mark.parametrize("points", [1, 7, 1000, 30000])
def test_split_keeps_the_total(case, points):
    pmudb, capture, _ = case
    values = pmudb.json("query", "-e", "work", "--split", "--points", points)["series"][0]["values"]
    total = sum(s[0] for key in capture.keys("work") for s in capture.series[key] if s)
    assert sum(filter(None, values)) == pytest.approx(total, rel=1e-13)


def test_each_tick(case):
    pmudb, capture, rng = case
    for start, stop, _ in windows(capture, rng, 2):
        body = pmudb.json("query", "--from", seconds(start), "--to", seconds(stop), "--step=tick",
                          "-e", "work", "--expr", "work / time", *rng.choice([[], ["--split"]]))
        ticks = list(capture.bucket(start, stop, "whole"))
        assert [(round(t * SECOND), round(dt * SECOND)) for t, dt in zip(body["t"], body["dt"])] \
            == [capture.ticks[i] for i in ticks]
        work, time = capture.keys("work"), capture.keys("time")
        buckets = [Bucket({i: 1}) for i in ticks]
        assert_series(body["series"][0], [capture.aggregate(work, one, "sum") for one in buckets])
        assert_series(body["series"][1], [capture.ratio(work, time, one) for one in buckets])


@pytest.mark.parametrize("points", [1, 7, 1000])
def test_points_is_an_upper_bound_that_loses_nothing(case, points):
    pmudb, capture, _ = case
    body = pmudb.json("query", "-e", "work", "--points", points)
    assert 1 <= len(body["t"]) <= points
    buckets = capture.buckets(0, capture.times[-1], round(body["step"] * SECOND))
    assert_series(body["series"][0],
                  [capture.aggregate(capture.keys("work"), bucket, "sum") for bucket in buckets])


def test_stock_sqlite_reads_every_sample(case):
    pmudb, capture, _ = case
    rows = pmudb.sql("SELECT counter, cpu, device, t_ns, dt_ns, value, coverage FROM samples"
                     " WHERE capture = (SELECT max(id) FROM captures) AND t_ns <= 200e9")
    index = {t: i for i, t in enumerate(capture.times) if t <= 200 * SECOND}
    assert len(rows) == len(index) * len(capture.series)
    for row in rows:
        i = index[row["t_ns"]]
        value, coverage = capture.series[row["counter"], row["cpu"], row["device"]][i] or (None, 0)
        assert (row["dt_ns"], row["value"], row["coverage"]) == (
            capture.ticks[i][1], value, coverage), row


def test_the_totals_view(case):
    pmudb, capture, _ = case
    rows = pmudb.sql("SELECT * FROM totals WHERE capture = (SELECT max(id) FROM captures)")
    assert len(rows) == len(capture.series)
    for row in rows:
        samples = capture.series[row["counter"], row["cpu"], row["device"]]
        values = [sample[0] for sample in samples if sample]
        total = sum(values) if values and row["kind"] == "delta" else None
        assert row["total"] == (pytest.approx(total, rel=1e-12) if (total or 0) >= 2**63 else total)
        assert (row["min"], row["max"], row["n"]) == (
            min(values, default=None), max(values, default=None), len(values))
