"""What `query` must answer, worked out the slow and obvious way, and captures to ask it about."""
import bisect
import random

import pytest

SECOND = 10**9
HEADER = "time,counter,cpu,value,device,kind,dt,coverage"


def seconds(ns):
    return f"{ns // SECOND}.{ns % SECOND:09d}"


class Capture:
    """Ticks (t, dt), and for each (counter, cpu, device) a (value, coverage) or None a tick."""

    def __init__(self, ticks):
        self.ticks, self.times = ticks, [t for t, _ in ticks]
        self.series, self.kinds = {}, {}

    def add(self, counter, samples, cpu=None, device=None, kind="delta"):
        self.series[counter, cpu, device] = samples
        self.kinds[counter] = kind

    def csv(self):
        lines = [HEADER]
        for i, (t, dt) in enumerate(self.ticks):
            for (counter, cpu, device), samples in self.series.items():
                value, coverage = samples[i] or (None, None)
                cells = seconds(t), counter, cpu, value, device, self.kinds[counter], seconds(dt)
                lines.append(",".join("" if c is None else str(c) for c in (*cells, coverage)))
        return "\n".join(lines) + "\n"

    def keys(self, counter, cpus=None):
        return [key for key in self.series if key[0] == counter and (not cpus or key[1] in cpus)]

    def buckets(self, start, end, step):
        """The indexes of each bucket's ticks."""
        return [range(bisect.bisect_right(self.times, low),
                      bisect.bisect_right(self.times, min(low + step, end)))
                for low in range(start, end, step)]

    def combine(self, keys, i, without=()):
        parts = [self.series[key][i] for key in keys if key[1:] not in without]
        parts = [part for part in parts if part]
        return parts and (sum(v for v, _ in parts), sum(c for _, c in parts) / len(keys))

    def coverage(self, bucket, samples):
        covered = sum(sample[1] * self.ticks[i][1] for i, sample in samples.items())
        return covered / sum(self.ticks[i][1] for i in bucket) if samples else 0

    def aggregate(self, keys, bucket, agg):
        """(value, coverage)"""
        samples = {i: sample for i in bucket if (sample := self.combine(keys, i))}
        if not samples:
            return None, 0
        values = [value for value, _ in samples.values()]
        times = [self.ticks[i][1] for i in samples]
        weights = times if self.kinds[keys[0][0]] == "gauge" else [1] * len(times)
        return {
            "sum": lambda: sum(values),
            "rate": lambda: sum(values) * SECOND / sum(times),
            "mean": lambda: sum(values) / len(values),
            "time_mean": lambda: sum(v * w for v, w in zip(values, weights)) / sum(weights),
            "min": lambda: min(values),
            "max": lambda: max(values),
            "last": lambda: values[-1],
        }[agg](), self.coverage(bucket, samples)

    def ratio(self, above, below, bucket):
        """(value, coverage) of one sum over another, from what both measured."""
        tops, bottoms = {}, {}
        for i in bucket:
            missed = {key[1:] for key in above + below if not self.series[key][i]}
            top, bottom = self.combine(above, i, missed), self.combine(below, i, missed)
            if top and bottom:
                tops[i], bottoms[i] = top, bottom
        top, bottom = (sum(value for value, _ in side.values()) for side in (tops, bottoms))
        return (top / bottom if bottom else None,
                min(self.coverage(bucket, tops), self.coverage(bucket, bottoms)))


def assert_series(series, expected):
    """Integers that fit 64 bits must be exact; all else is right to rounding."""
    assert len(series["values"]) == len(expected)
    for bucket, (actual, (value, coverage)) in enumerate(zip(series["values"], expected)):
        where = series["counter"], series["cpu"], series["device"], series["agg"], bucket
        if value is None or isinstance(value, int) and -2**63 <= value < 2**63:
            assert actual == value, where
        else:
            assert actual == pytest.approx(value, rel=1e-11, abs=1e-9), where
        if "coverage" in series:
            assert series["coverage"][bucket] == pytest.approx(coverage, abs=1e-9), where
        else:
            assert coverage == pytest.approx(1) or value is None, where


def random_ticks(rng, count, steady):
    ticks, t = [], 0
    for _ in range(count):
        dt = SECOND // 10 if steady else rng.randrange(SECOND // 20, SECOND // 5)
        pause = rng.randrange(20 * SECOND) if not steady and rng.random() < 0.01 else 0
        t += pause + dt
        ticks.append((t, dt))
    return ticks


def random_samples(rng, count, draw, rough):
    """A rough series has lone gaps, a long one and low coverage, but also clean stretches."""
    samples = [(draw(), 1) for _ in range(count)]
    if rough:
        for i in rng.sample(range(count // 2), count // 20):
            samples[i] = rng.choice([None, (draw(), rng.randrange(1, 100) / 100)])
        start = rng.randrange(count)
        for i in range(start, min(count, start + rng.choice([3, 40, 600]))):
            samples[i] = None
    return samples


def random_capture(seed, count, steady=False):
    rng = random.Random(seed)
    capture = Capture(random_ticks(rng, count, steady))

    def add(counter, draw, rough=True, **where):
        capture.add(counter, random_samples(rng, count, draw, rough), **where)

    for cpu in range(4):
        add("work", lambda: rng.randrange(10**rng.randrange(1, 13)), rough=cpu == 1, cpu=cpu)
        add("time", lambda: rng.randrange(1, 10**6), rough=cpu == 2, cpu=cpu)
    for device in ("sda", "sdb"):
        add("io", lambda: rng.randrange(-50, 1000), device=device)
    add("huge", lambda: rng.randrange(2**61, 2**63))
    add("heat", lambda: rng.randrange(20000, 90000) / 1000, kind="gauge")
    return capture
