-- Format 2, in sections that do not depend on each other.
--
-- A format 1 file that is only read gets these tables, columns and views as TEMP objects
-- (schema/overlay.c), and a recorder of release one may go on writing after the migration. So an
-- added column's default must be true of any old row, and no view may need an UPDATE to have run.

-- Holes: time in a capture that no tick covers. --------------------------------------------------

-- 1 if each tick is known to begin where the one before it ended, which spares the views below
-- from reading the span's ticks.
ALTER TABLE span ADD COLUMN unbroken INTEGER NOT NULL DEFAULT 0;

UPDATE span SET unbroken = NOT EXISTS (
    SELECT 1 FROM tick k
    WHERE k.capture = span.capture AND k.t_ns BETWEEN span.from_ns AND span.to_ns
        AND k.span = span.id AND k.pos > 0
        AND k.t_ns - k.dt_ns <>
            (SELECT max(t_ns) FROM tick WHERE capture = k.capture AND t_ns < k.t_ns));

-- Those before a span, then those inside one.
CREATE VIEW holes AS
SELECT capture, from_ns, to_ns FROM (
    SELECT p.capture,
        ifnull((SELECT max(to_ns) FROM span WHERE capture = p.capture AND to_ns < p.to_ns),
               c.kept_from_ns) AS from_ns,
        p.from_ns AS to_ns
    FROM captures c JOIN span p ON p.capture = c.id
    UNION ALL
    SELECT p.capture, (SELECT max(t_ns) FROM tick WHERE capture = k.capture AND t_ns < k.t_ns),
        k.t_ns - k.dt_ns
    FROM captures c JOIN span p ON p.capture = c.id
    CROSS JOIN tick k
        ON k.capture = p.capture AND k.t_ns BETWEEN p.from_ns AND p.to_ns AND k.span = p.id
    WHERE NOT p.unbroken AND k.pos > 0)
WHERE from_ns < to_ns;

-- dt_ns is the time in which the series had a value: an element that ends in 'l', x'6c', is null.
-- Dividing by 0 gives NULL.
CREATE VIEW block_rates AS
SELECT *, total * 1e9 / dt_ns AS per_second FROM (
    SELECT s.capture, s.id AS series, s.counter, s.cpu, s.device, s.unit, p.from_ns, p.to_ns,
        b.sum AS total,
        CASE WHEN b.id IS NULL THEN 0
            WHEN b.whole AND p.unbroken THEN p.to_ns - p.from_ns
            ELSE (SELECT sum(k.dt_ns) FROM block v CROSS JOIN tick k
                  WHERE v.id = b.id AND k.capture = p.capture AND k.span = p.id
                      AND k.t_ns BETWEEN p.from_ns AND p.to_ns AND (v.whole OR
                          substr(CAST(v.vals AS BLOB), (k.pos + 1) * v.width, 1) <> x'6c'))
        END AS dt_ns
    FROM stored_series s
    JOIN captures c ON c.id = s.capture
    JOIN span p ON p.capture = s.capture
    LEFT JOIN block b ON b.id = p.id * 65536 + s.slot
    WHERE s.kind = 'delta');

CREATE VIEW rates AS
SELECT *, total * 1e9 / dt_ns AS per_second FROM (
    SELECT t.capture, t.series, t.counter, t.cpu, t.device, t.unit, t.total,
        (SELECT ifnull(sum(dt_ns), 0) FROM block_rates WHERE series = t.series) AS dt_ns
    FROM totals t
    WHERE t.kind = 'delta');

-- Quick scans in stock SQLite. --------------------------------------------------------------------

-- A subquery seeks the block for each value, where a join would keep its place and be a third
-- quicker. But GROUP BY sorts every column that it uses, and would then copy a whole block for
-- each sample. Text is cast to a blob because substr() must walk text to count its characters.
DROP VIEW samples;
CREATE VIEW samples AS
SELECT s.capture, s.id AS series, s.counter, s.cpu, s.device, k.t_ns, k.dt_ns,
    (SELECT CAST(substr(CAST(b.vals AS BLOB), 2 + k.pos * b.width, b.width - 1) AS NUMERIC)
     FROM block b WHERE b.id = k.span * 65536 + s.slot
        AND (b.whole OR substr(CAST(b.vals AS BLOB), (k.pos + 1) * b.width, 1) <> x'6c')) AS value,
    ifnull((SELECT CASE
        WHEN b.coverage IS NOT NULL THEN CAST(substr(CAST(b.coverage AS BLOB),
            2 + k.pos * b.coverage_width, b.coverage_width - 1) AS REAL)
        WHEN b.whole OR substr(CAST(b.vals AS BLOB), (k.pos + 1) * b.width, 1) <> x'6c' THEN 1.0
        END
     FROM block b WHERE b.id = k.span * 65536 + s.slot), 0.0) AS coverage
FROM stored_series s
JOIN captures c ON c.id = s.capture
JOIN tick k ON k.capture = s.capture;

-- Nulls are cut from a block's text, which costs less than a test of each value.
CREATE VIEW readings AS
SELECT s.capture, s.id AS series, s.counter, s.cpu, s.device, j.atom AS value
FROM stored_series s
JOIN captures c ON c.id = s.capture
JOIN span p ON p.capture = s.capture
CROSS JOIN block b ON b.id = p.id * 65536 + s.slot
CROSS JOIN json_each(
    iif(b.whole, b.vals, replace(replace(replace(b.vals, ' ', ''), 'null,', ''), ',null', ''))) j;

-- Merged events: shared between cores, and with those of hybrids. --------------------------------

-- Cores with the same `sources` share a list: the rows whose merged_event.core is their `list`.
-- A core of format 1 has neither, and its list goes by its id.
ALTER TABLE merged_core ADD COLUMN list INTEGER;
ALTER TABLE merged_core ADD COLUMN sources TEXT;
-- The devices of a hybrid that count the event, separated by spaces.
ALTER TABLE merged_event ADD COLUMN kinds TEXT;
ALTER TABLE merged_event ADD COLUMN title TEXT;
ALTER TABLE merged_event ADD COLUMN name TEXT;
ALTER TABLE merged_event ADD COLUMN description TEXT;

-- A merged event's texts are NULL unless an older record lent them. The casts give them text affinity.
DROP VIEW cpu_events;
CREATE VIEW cpu_events AS
SELECT k.cpuid, k.core, c.name AS catalog, m.code, e.config1,
    CAST(ifnull(m.counter, t.counter) AS TEXT) AS counter,
    CAST(ifnull(m.mnemonic, t.mnemonic) AS TEXT) AS mnemonic,
    CAST(ifnull(m.title, t.title) AS TEXT) AS title, CAST(ifnull(m.name, t.name) AS TEXT) AS name,
    CAST(ifnull(m.description, t.description) AS TEXT) AS description,
    t.unit, t.class, t.attributes, e.id AS event, m.kinds
FROM merged_core k
JOIN merged_event m ON m.core = ifnull(k.list, k.id)
JOIN event e ON e.id = m.event
JOIN event_text t ON t.id = e.text
JOIN catalog c ON c.id = t.catalog;

-- Few events go by a counter's name, and a recording starts by looking for them.
CREATE INDEX event_text_with_counter ON event_text (counter, mnemonic, catalog)
WHERE counter IS NOT NULL;

-- Many captures. ----------------------------------------------------------------------------------

-- Every writer looks for captures whose writer died, and every scrape for those that are live.
CREATE INDEX stored_capture_unsettled ON stored_capture (id)
    WHERE state NOT IN ('complete', 'interrupted');

CREATE TABLE stored_label (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (capture, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX stored_label_by_value ON stored_label (key, value);

CREATE VIEW labels AS
SELECT l.capture, l.key, l.value FROM stored_label l JOIN captures c ON c.id = l.capture;

-- What makes runs comparable: kernel, cpu, governor and version.
CREATE TABLE capture_fact (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (capture, key)
) STRICT, WITHOUT ROWID;

CREATE VIEW facts AS
SELECT f.capture, f.key, f.value FROM capture_fact f JOIN captures c ON c.id = f.capture;

-- The wall clock, which a step or a suspend moves against a capture's own. ------------------------

-- Added to the Unix time of every moment after t_ns, up to the next anchor.
CREATE TABLE stored_anchor (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    t_ns INTEGER NOT NULL,
    shift_ns INTEGER NOT NULL,
    PRIMARY KEY (capture, t_ns)
) STRICT, WITHOUT ROWID;

-- A t_ns in (after_ns, until_ns] is at the Unix time t_ns + offset_ns.
CREATE VIEW anchors AS
SELECT capture, after_ns,
    ifnull((SELECT min(t_ns) FROM stored_anchor WHERE capture = a.capture AND t_ns > a.after_ns),
           duration_ns) AS until_ns,
    offset_ns
FROM (
    SELECT id AS capture, -1 AS after_ns, duration_ns, started_ns AS offset_ns FROM captures
    UNION ALL
    SELECT c.id, s.t_ns, c.duration_ns, c.started_ns + s.shift_ns
    FROM captures c JOIN stored_anchor s ON s.capture = c.id) a;

-- Marks in the order of their adding, so that a live stream finds the new ones at once. ----------

CREATE INDEX stored_mark_by_id ON stored_mark (capture);

-- Whose write-ahead log it is. --------------------------------------------------------------------

-- One row, which each log begins by changing. schema/stamp.c reads it from its page as bytes.
CREATE TABLE log_stamp (
    signature BLOB NOT NULL,
    previous BLOB NOT NULL,
    token BLOB NOT NULL,
    file BLOB NOT NULL,
    place BLOB NOT NULL
) STRICT;
INSERT INTO log_stamp VALUES (zeroblob(16), zeroblob(8), zeroblob(8), zeroblob(8), zeroblob(8));

-- Tasks: who caused the counts. -------------------------------------------------------------------

-- A thread while it runs one program. The id is capture * 2^32 + its number in the capture. Other
-- columns and tables give that number, which is the same in every copy of the capture.
CREATE TABLE stored_task (
    id INTEGER PRIMARY KEY,
    pid INTEGER,
    tid INTEGER,
    ppid INTEGER,
    comm TEXT NOT NULL,
    leader INTEGER NOT NULL, -- its process's main thread
    origin INTEGER NOT NULL, -- shared by the tasks of one process, through every exec
    start_ns INTEGER,
    end_ns INTEGER,
    retired_ns INTEGER, -- nothing later refers to it, so retention may then drop it
    command TEXT
) STRICT;

CREATE TRIGGER stored_task_goes_with_capture AFTER DELETE ON stored_capture BEGIN
    DELETE FROM stored_task WHERE id BETWEEN old.id << 32 AND (old.id << 32) + 0xffffffff;
END;

CREATE TABLE task_counter (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    counter TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('delta', 'gauge')),
    unit TEXT,
    of_process INTEGER NOT NULL,
    PRIMARY KEY (capture, slot)
) STRICT, WITHOUT ROWID;

-- vals has an array for each task that did something: its number, and then a value for each slot,
-- less any zeros at the end.
CREATE TABLE task_step (
    id INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    t_ns INTEGER NOT NULL,
    dt_ns INTEGER NOT NULL,
    vals TEXT NOT NULL,
    UNIQUE (capture, t_ns)
) STRICT;

-- The join is given twice, so that either side can lead.
CREATE VIEW tasks AS
SELECT t.id, c.id AS capture, t.pid, t.tid, t.ppid, t.comm,
    (SELECT comm FROM stored_task WHERE id = (c.id << 32) + t.leader) AS process,
    t.start_ns, t.end_ns, t.command
FROM captures c
JOIN stored_task t ON t.id BETWEEN c.id << 32 AND (c.id << 32) + 0xffffffff AND c.id = t.id >> 32;

-- The cast reads an array's first number. SQLite 3.40 does not trust ->> in a view.
CREATE VIEW task_samples AS
SELECT s.capture, t.id AS task, t.pid, t.tid, t.comm, k.counter, s.t_ns, s.dt_ns, v.atom AS value,
    k.kind, k.unit
FROM captures c
JOIN task_step s ON s.capture = c.id
CROSS JOIN json_each(s.vals) e
CROSS JOIN stored_task t ON t.id = (s.capture << 32) + CAST(substr(e.value, 2) AS INTEGER)
CROSS JOIN json_each(e.value) v
CROSS JOIN task_counter k ON k.capture = s.capture AND k.slot = v.key - 1
WHERE v.atom IS NOT 0;

-- A gauge's total is its peak.
CREATE VIEW task_totals AS
SELECT capture, task, pid, tid, comm, counter,
    iif(kind = 'gauge', max(value), sum(value)) AS total, kind, unit
FROM task_samples
GROUP BY capture, task, counter;

-- Hits: the code behind the counts. ---------------------------------------------------------------

CREATE TABLE sampled_event (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    event TEXT NOT NULL,
    unit TEXT, -- of a weight
    period INTEGER,
    frequency INTEGER,
    user_only INTEGER NOT NULL,
    timeless INTEGER NOT NULL, -- its hits are totals, as folded stacks are
    imported INTEGER NOT NULL, -- so it is unknown which stacks are cut, and what was lost
    PRIMARY KEY (capture, slot)
) STRICT, WITHOUT ROWID;

-- A writer forgets its stacks now and then, and starts a new set. So its memory is bounded, and
-- retention drops a set whole. The id of a text, frame or stack is its set's * 2^20 + its number
-- in the set, from 1. Other columns give that number, or 0 for none.
CREATE TABLE stack_set (
    id INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    number INTEGER NOT NULL,
    last_ns INTEGER NOT NULL, -- of the hits that use it
    UNIQUE (capture, number)
) STRICT;

CREATE TABLE frame_text (id INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT;

CREATE TABLE stored_frame (
    id INTEGER PRIMARY KEY,
    function INTEGER NOT NULL,
    module INTEGER NOT NULL,
    file INTEGER NOT NULL,
    line INTEGER NOT NULL,
    inlined INTEGER NOT NULL,
    kernel INTEGER NOT NULL
) STRICT;

-- Its own frames, leaf first, and then the outermost `shared` of the stack whose id is `back` less.
CREATE TABLE stored_stack (
    id INTEGER PRIMARY KEY,
    back INTEGER NOT NULL,
    shared INTEGER NOT NULL CHECK (shared = 0 OR back > 0),
    depth INTEGER NOT NULL,
    cut INTEGER NOT NULL,
    frames TEXT NOT NULL
) STRICT;

CREATE TRIGGER stacks_go_with_their_set AFTER DELETE ON stack_set BEGIN
    DELETE FROM stored_stack WHERE id BETWEEN old.id << 20 AND (old.id << 20) + 0xfffff;
    DELETE FROM stored_frame WHERE id BETWEEN old.id << 20 AND (old.id << 20) + 0xfffff;
    DELETE FROM frame_text WHERE id BETWEEN old.id << 20 AND (old.id << 20) + 0xfffff;
END;

-- vals has a string for each hit, with five numbers in columns: its time less from_ns, its CPU and
-- task (-1 if unknown), its weight less least_weight, and its stack.
CREATE TABLE hit_block (
    id INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    stack_set INTEGER NOT NULL,
    from_ns INTEGER NOT NULL,
    to_ns INTEGER NOT NULL,
    least_weight INTEGER NOT NULL,
    cpu_at INTEGER NOT NULL,
    task_at INTEGER NOT NULL,
    weight_at INTEGER NOT NULL,
    stack_at INTEGER NOT NULL,
    vals TEXT NOT NULL
) STRICT;
CREATE INDEX hit_block_by_time ON hit_block (capture, to_ns, from_ns);

CREATE TABLE hit_loss (
    capture INTEGER NOT NULL REFERENCES stored_capture ON DELETE CASCADE,
    t_ns INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    lost INTEGER NOT NULL,
    throttled INTEGER NOT NULL,
    PRIMARY KEY (capture, t_ns, slot)
) STRICT, WITHOUT ROWID;

CREATE VIEW lost_hits AS
SELECT l.capture, e.event, l.t_ns, l.lost, l.throttled
FROM captures c
JOIN hit_loss l ON l.capture = c.id
JOIN sampled_event e ON e.capture = l.capture AND e.slot = l.slot;

-- A cast reads the first number of a text. A block may begin before what retention has kept.
CREATE VIEW hits AS
SELECT b.capture, e.event, iif(e.timeless, NULL, b.from_ns + CAST(h.atom AS INTEGER)) AS t_ns,
    nullif(CAST(substr(h.atom, b.cpu_at) AS INTEGER), -1) AS cpu, t.id AS task, t.pid, t.tid,
    t.comm, b.least_weight + CAST(substr(h.atom, b.weight_at) AS INTEGER) AS weight,
    (b.stack_set << 20) + CAST(substr(h.atom, b.stack_at) AS INTEGER) AS stack,
    (SELECT text FROM frame_text WHERE id = (f.id & ~0xfffff) + f.function) AS function,
    (SELECT text FROM frame_text WHERE id = (f.id & ~0xfffff) + f.module) AS module,
    (SELECT text FROM frame_text WHERE id = (f.id & ~0xfffff) + f.file) AS file,
    nullif(f.line, 0) AS line, f.kernel, iif(e.imported, NULL, s.cut) AS cut
FROM captures c
JOIN sampled_event e ON e.capture = c.id
CROSS JOIN hit_block b ON b.capture = c.id AND b.slot = e.slot
CROSS JOIN json_each(b.vals) h
LEFT JOIN stored_task t
    ON t.id = (c.id << 32) + nullif(CAST(substr(h.atom, b.task_at) AS INTEGER), -1)
LEFT JOIN stored_stack s ON s.id = (b.stack_set << 20) + CAST(substr(h.atom, b.stack_at) AS INTEGER)
LEFT JOIN stored_frame f ON f.id = (b.stack_set << 20) + CAST(substr(s.frames, 2) AS INTEGER)
WHERE c.kept_from_ns = 0 OR b.from_ns + CAST(h.atom AS INTEGER) > c.kept_from_ns;

-- The recursion is inside a subquery, so that one stack is found without working out all.
CREATE VIEW stacks AS
SELECT s.id AS stack, s.depth - r.depth + j.key AS depth,
    (SELECT text FROM frame_text WHERE id = (f.id & ~0xfffff) + f.function) AS function,
    (SELECT text FROM frame_text WHERE id = (f.id & ~0xfffff) + f.module) AS module,
    (SELECT text FROM frame_text WHERE id = (f.id & ~0xfffff) + f.file) AS file,
    nullif(f.line, 0) AS line, f.inlined, f.kernel, g.capture
FROM stored_stack s
JOIN stack_set g ON g.id = s.id >> 20 AND s.id BETWEEN g.id << 20 AND (g.id << 20) + 0xfffff
JOIN captures c ON c.id = g.capture
CROSS JOIN json_each((
    WITH RECURSIVE chain (id, kept) AS (
        SELECT s.id, s.depth
        UNION ALL
        SELECT p.id - p.back, p.shared FROM chain JOIN stored_stack p USING (id) WHERE p.shared > 0)
    SELECT '{' || group_concat('"' || id || '":' || kept) || '}' FROM chain)) link
CROSS JOIN stored_stack r ON r.id = CAST(link.key AS INTEGER)
CROSS JOIN json_each(r.frames) j
LEFT JOIN stored_frame f ON f.id = (g.id << 20) + j.atom
WHERE r.depth - j.key <= link.atom;

CREATE VIEW functions AS
SELECT capture, event, function, module, sum(weight * is_leaf) AS self, sum(weight) AS total
FROM (
    SELECT h.capture, h.event, s.function, s.module, h.weight, min(s.depth) = 0 AS is_leaf
    FROM (SELECT capture, event, stack, sum(weight) AS weight FROM hits
          GROUP BY capture, event, stack) h
    CROSS JOIN stacks s ON s.stack = h.stack
    GROUP BY h.capture, h.event, h.stack, s.function, s.module)
GROUP BY capture, event, function, module;
