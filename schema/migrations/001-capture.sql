-- Captures: what was counted. These tables are private; the views are the contract.
-- docs/storage.md explains the layout.

-- AUTOINCREMENT, because an id names a lock and appears in URLs: it must never be reused.
CREATE TABLE stored_capture (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT UNIQUE, -- the same in every copy of the capture; NULL while it is being removed
    name TEXT NOT NULL CHECK (name <> ''),
    state TEXT NOT NULL
        CHECK (state IN ('recording', 'complete', 'interrupted', 'importing', 'removing')),
    started_ns INTEGER NOT NULL CHECK (started_ns >= 0), -- Unix time
    duration_ns INTEGER NOT NULL DEFAULT 0 CHECK (duration_ns >= 0), -- the time of the last tick
    kept_from_ns INTEGER NOT NULL DEFAULT 0, -- the last tick that retention dropped
    ticks INTEGER NOT NULL DEFAULT 0 CHECK (ticks >= 0),
    interval_ns INTEGER CHECK (interval_ns > 0),
    keep_ns INTEGER CHECK (keep_ns > 0),
    host TEXT,
    command TEXT,
    scope TEXT,
    source TEXT,
    exit_status INTEGER
) STRICT;
CREATE INDEX stored_capture_by_name ON stored_capture (name);

-- Facts about the recorded machine that formulas use.
CREATE TABLE capture_constant (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (capture, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_mark (
    id INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    t_ns INTEGER NOT NULL CHECK (t_ns >= 0),
    text TEXT NOT NULL
) STRICT;
CREATE INDEX stored_mark_by_time ON stored_mark (capture, t_ns);

-- A series copies what it needs from the catalogue, which may be replaced later.
-- AUTOINCREMENT, because the id is public: a saved query must not find another series under it.
CREATE TABLE stored_series (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    slot INTEGER NOT NULL CHECK (slot BETWEEN 0 AND 32767), -- its position in the capture
    counter TEXT NOT NULL CHECK (counter <> ''),
    event TEXT NOT NULL,
    cpu INTEGER CHECK (cpu >= 0),
    device TEXT CHECK (device <> ''),
    kind TEXT NOT NULL CHECK (kind IN ('delta', 'gauge')),
    unit TEXT,
    title TEXT,
    name TEXT,
    code INTEGER,
    cpuid TEXT,
    midr INTEGER,
    mode TEXT NOT NULL CHECK (mode IN ('all', 'user')),
    agg TEXT NOT NULL CHECK (agg IN ('sum', 'rate', 'mean', 'min', 'max', 'last', 'time_mean')),
    average_cores INTEGER NOT NULL CHECK (average_cores IN (0, 1)),
    dropped ANY NOT NULL DEFAULT 0, -- the sum of the samples that retention dropped
    UNIQUE (capture, slot)
) STRICT;
CREATE INDEX stored_series_by_counter ON stored_series (capture, counter, cpu, device);
-- Only a constraint, which must count NULLs as equal; its order keeps the planner off it.
CREATE UNIQUE INDEX stored_series_key
    ON stored_series (ifnull(cpu, -1), ifnull(device, ''), counter, capture);

-- A span is a run of up to 256 ticks. The newest ticks of a live capture sit in a few short
-- open spans, which are merged as they grow and end as one sealed span.
CREATE TABLE span (
    id INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES stored_capture,
    from_ns INTEGER NOT NULL, -- the start of the first tick's interval
    to_ns INTEGER NOT NULL, -- the last tick
    n INTEGER NOT NULL CHECK (n BETWEEN 1 AND 256),
    sealed INTEGER NOT NULL CHECK (sealed IN (0, 1)),
    times BLOB NOT NULL, -- the span's rows of `tick` again, packed for pmudb's own queries
    UNIQUE (capture, to_ns)
) STRICT;

CREATE TABLE tick (
    capture INTEGER NOT NULL REFERENCES stored_capture,
    t_ns INTEGER NOT NULL CHECK (t_ns >= 0),
    dt_ns INTEGER NOT NULL CHECK (dt_ns >= 0),
    span INTEGER NOT NULL,
    pos INTEGER NOT NULL,
    PRIMARY KEY (capture, t_ns)
) STRICT, WITHOUT ROWID;

-- One series in one span; no row means that nothing was measured. The computed key needs no
-- index and only ever grows, so a write costs the same however long the capture is.
-- Slot 32768 + S is all the series of a counter combined, S being the first one's slot.
CREATE TABLE block (
    id INTEGER PRIMARY KEY, -- span * 65536 + slot
    parts INTEGER NOT NULL, -- how many series went into it: 1 unless it is combined
    n INTEGER NOT NULL, -- values that are not null
    sum ANY NOT NULL, -- a real if any value is, or if the sum does not fit 64 bits
    min ANY NOT NULL,
    max ANY NOT NULL,
    whole INTEGER NOT NULL, -- 1 if every part has a value at every tick
    width INTEGER NOT NULL, -- of an element of vals, with its comma
    coverage_width INTEGER,
    coverage TEXT, -- like vals; NULL when every value has coverage 1
    vals TEXT NOT NULL -- a JSON array, its elements padded to one width so that SQL can index it
) STRICT;

-- A chapter lists up to 32 sealed spans, and a digest packs one slot's summaries of them, so
-- that an overview reads few rows. Only a capture's newest spans are in no chapter.
CREATE TABLE chapter (
    id INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES stored_capture,
    to_ns INTEGER NOT NULL,
    spans BLOB NOT NULL,
    UNIQUE (capture, to_ns)
) STRICT;

CREATE TABLE digest (
    id INTEGER PRIMARY KEY, -- chapter * 65536 + slot
    parts INTEGER NOT NULL,
    summaries BLOB NOT NULL
) STRICT;

-- These stand in for cascading foreign keys, which would each need an index.
CREATE TRIGGER span_delete AFTER DELETE ON span BEGIN
    DELETE FROM block WHERE id BETWEEN old.id * 65536 AND old.id * 65536 + 65535;
    DELETE FROM tick
    WHERE capture = old.capture AND t_ns BETWEEN old.from_ns AND old.to_ns AND span = old.id;
END;

CREATE TRIGGER chapter_delete AFTER DELETE ON chapter BEGIN
    DELETE FROM digest WHERE id BETWEEN old.id * 65536 AND old.id * 65536 + 65535;
END;
