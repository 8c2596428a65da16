"""What `query` must answer, worked out the slow and obvious way, and captures to ask it about."""
import bisect
import fractions
import math
import random

import pytest

SECOND = 10**9
HEADER = "time,counter,cpu,value,device,kind,dt,coverage"


def seconds(ns):
    return f"{ns // SECOND}.{ns % SECOND:09d}"


def percentile(values, agg):
    rank = math.ceil(fractions.Fraction(agg[1:]) * len(values) / 100)
    return sorted(values)[max(rank, 1) - 1] if values else None


class Bucket(dict):
    """The share of each tick, by its index, and what holes and a fine range do to coverage."""
    factor = 1


class Capture:
    """Ticks (t, dt), and for each (counter, cpu, device) a (value, coverage) or None a tick."""

    def __init__(self, ticks):
        self.ticks, self.times = ticks, [t for t, _ in ticks]
        self.starts = [max(t - dt, before) for (t, dt), before in zip(ticks, [0, *self.times])]
        self.series, self.kinds = {}, {}
        self.interval = 0  # as the importer finds it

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

    def bucket(self, low, high, rule):
        ending = range(bisect.bisect_right(self.times, low), bisect.bisect_right(self.times, high))
        if rule == "whole" or rule == "held" and ending:
            return Bucket.fromkeys(ending, 1)
        bucket = Bucket()
        for i in range(ending.start, min(ending.stop + 1, len(self.times))):
            overlap = min(self.times[i], high) - max(self.starts[i], low)
            length = self.times[i] - self.starts[i]
            if overlap > 0:
                bucket[i] = 1 if overlap == length or rule == "held" else overlap / length
        length = min(high, self.times[-1]) - low
        hole = length - sum(self.dt(bucket, i) for i in bucket)
        if rule == "shared" and bucket and hole > min(self.interval // 10, length // 100):
            bucket.factor = 1 - hole / length
        return bucket

    def buckets(self, start, end, step, rule="whole"):
        """A tick goes whole where it ends, is shared out, or is also held where none ends."""
        buckets = [self.bucket(low, min(low + step, end), rule) for low in range(start, end, step)]
        length = min(end, self.times[-1]) - start
        cut = [t - begin for begin, t in zip(self.starts, self.times)
               if begin < start < t or begin < end < t]
        for bucket in buckets:
            bucket.factor *= min(1, length / max(cut)) if cut else 1
        return buckets

    def dt(self, bucket, i):
        return round(self.ticks[i][1] * bucket[i])

    def combine(self, keys, i, without=()):
        parts = [self.series[key][i] for key in keys if key[1:] not in without]
        parts = [part for part in parts if part]
        return parts and (sum(v for v, _ in parts), sum(c for _, c in parts) / len(keys))

    def coverage(self, bucket, samples):
        covered = sum(sample[1] * self.dt(bucket, i) for i, sample in samples.items())
        return bucket.factor * covered / sum(self.dt(bucket, i) for i in bucket) if samples else 0

    def rule(self, counter, agg):
        """What `split` does."""
        grows = ["time_mean"] if self.kinds[counter] == "gauge" else ["sum", "rate"]
        return "shared" if agg in grows else "held"

    def aggregate(self, keys, bucket, agg):
        """(value, coverage)"""
        samples = {i: sample for i in bucket if (sample := self.combine(keys, i))}
        if not samples:
            return None, 0
        gauge = self.kinds[keys[0][0]] == "gauge"
        values = [value * (1 if gauge else bucket[i]) for i, (value, _) in samples.items()]
        times = [self.dt(bucket, i) for i in samples]
        weights = times if gauge else [1] * len(times)
        return {
            "sum": lambda: sum(values),
            "rate": lambda: sum(values) * SECOND / sum(times),
            "mean": lambda: sum(values) / len(values),
            "time_mean": lambda: sum(v * w for v, w in zip(values, weights)) / sum(weights),
            "min": lambda: min(values),
            "max": lambda: max(values),
            "last": lambda: values[-1],
        }.get(agg, lambda: percentile(values, agg))(), self.coverage(bucket, samples)

    def ratio(self, above, below, bucket, agg=None):
        """(value, coverage) of one sum over another, from what both measured."""
        tops, bottoms = {}, {}
        for i in bucket:
            missed = {key[1:] for key in above + below if not self.series[key][i]}
            top, bottom = self.combine(above, i, missed), self.combine(below, i, missed)
            if top and bottom:
                tops[i], bottoms[i] = top, bottom
        coverage = min(self.coverage(bucket, tops), self.coverage(bucket, bottoms))
        if agg:
            return percentile([tops[i][0] / bottoms[i][0] for i in tops], agg), coverage
        top, bottom = (sum(value * bucket[i] for i, (value, _) in side.items())
                       for side in (tops, bottoms))
        return top / bottom if bottom else None, coverage

    def is_scaled(self, keys, i):
        """Whether multiplexing touched what a formula over these series takes of a tick."""
        missed = {key[1:] for key in keys if not self.series[key][i]}
        return any(self.series[key][i][1] < 1 for key in keys if key[1:] not in missed)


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
            assert series["coverage"][bucket] == pytest.approx(coverage, abs=1e-7), where
        else:
            assert coverage == pytest.approx(1) or value is None, where


def random_ticks(rng, count, steady):
    ticks, t = [], 0
    for _ in range(count):
        dt = SECOND // 10 if steady else rng.randrange(SECOND // 20, SECOND // 5)
        pause = rng.randrange(20 * SECOND) if not steady and rng.random() < 0.01 else 0
        t += pause + dt
        ticks.append((t, dt + rng.choice([0, 0, 0 if steady else dt // 50])))  # may overlap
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


def recorded_capture(seed, count):
    """As from a recorder: ticks land late, CPUs go away for long, and some time is multiplexed."""
    rng = random.Random(seed)
    times = [i * SECOND // 10 + rng.randrange(1, 4 * 10**6) for i in range(1, count + 1)]
    capture = Capture([(t, t - before) for t, before in zip(times, [0, *times])])
    away = {("work", 3): (0.05, 1), ("time", 3): (0.05, 1), ("time", 2): (0.3, 0.6),
            ("work", 1): (0.5, 0.55), ("time", 0): (0.96, 0.9601)}

    def sample(counter, cpu, at, draw):
        start, end = away.get((counter, cpu), (0, 0))
        return None if start <= at < end else (draw(), 0.5 if 0.4 < at < 0.47 and cpu else 1)

    for counter in ("work", "time"):
        for cpu in range(4):
            capture.add(counter, [sample(counter, cpu, i / count, lambda: rng.randrange(1, 10**9))
                                  for i in range(count)], cpu=cpu)
    capture.add("heat", [(rng.randrange(20000, 90000) / 1000, 1) for _ in times], kind="gauge")
    return capture
