-- The public views of captures. Each is a plain join, so that SQLite can use every filter.

CREATE VIEW captures AS
SELECT id, name,
    strftime('%Y-%m-%dT%H:%M:%S', started_ns / 1000000000, 'unixepoch')
        || printf('.%.*sZ', iif(started_ns % 1000, 9, iif(started_ns % 1000000, 6, 3)),
                  printf('%09d', started_ns % 1000000000)) AS started_at,
    duration_ns, state, host, command, scope, source, interval_ns, exit_status, ticks,
    started_ns, keep_ns, kept_from_ns, uid
FROM stored_capture
WHERE state NOT IN ('importing', 'removing');

CREATE VIEW marks AS
SELECT m.capture, m.t_ns, m.text
FROM stored_mark m JOIN captures c ON c.id = m.capture;

CREATE VIEW series AS
SELECT s.id, s.capture, s.counter, s.event, s.cpu, s.device, s.cpuid, s.code, s.kind, s.unit,
    s.mode, s.title, s.name, s.midr, s.agg, s.average_cores
FROM stored_series s JOIN captures c ON c.id = s.capture;

-- Text is cast to a blob because substr() must walk text to count its characters.
CREATE VIEW samples AS
SELECT s.capture, s.id AS series, s.counter, s.cpu, s.device, k.t_ns, k.dt_ns,
    (SELECT CAST(nullif(trim(substr(CAST(b.vals AS BLOB), 2 + k.pos * b.width, b.width - 1)),
                        'null') AS NUMERIC)
     FROM block b WHERE b.id = k.span * 65536 + s.slot) AS value,
    ifnull((SELECT CASE
        WHEN b.coverage IS NOT NULL THEN CAST(substr(CAST(b.coverage AS BLOB),
            2 + k.pos * b.coverage_width, b.coverage_width - 1) AS REAL)
        WHEN b.whole THEN 1.0
        WHEN trim(substr(CAST(b.vals AS BLOB), 2 + k.pos * b.width, b.width - 1)) <> 'null' THEN 1.0
        END
     FROM block b WHERE b.id = k.span * 65536 + s.slot), 0.0) AS coverage
FROM stored_series s
JOIN captures c ON c.id = s.capture
JOIN tick k ON k.capture = s.capture;

CREATE VIEW summaries AS
SELECT s.capture, s.id AS series, s.counter, s.cpu, s.device, s.kind, s.unit,
    CASE s.kind WHEN 'delta' THEN b.sum END AS total, b.min, b.max, ifnull(b.n, 0) AS n,
    p.from_ns, p.to_ns
FROM stored_series s
JOIN captures c ON c.id = s.capture
JOIN span p ON p.capture = s.capture
LEFT JOIN block b ON b.id = p.id * 65536 + s.slot;

-- sum() fails on integer overflow, so the halves of each integer are added apart; the last
-- multiplication then gives the exact integer, or a real if that does not fit.
CREATE VIEW totals AS
SELECT s.capture, s.id AS series, s.counter, s.cpu, s.device, s.kind, s.unit,
    CASE s.kind WHEN 'delta' THEN (
        SELECT CASE WHEN max(typeof(b.sum) = 'real') THEN total(b.sum)
            ELSE (sum(b.sum >> 32) + (sum(b.sum & 4294967295) >> 32)) * 4294967296
                + (sum(b.sum & 4294967295) & 4294967295) END
        FROM span p JOIN block b ON b.id = p.id * 65536 + s.slot
        WHERE p.capture = s.capture) END AS total,
    (SELECT min(b.min) FROM span p JOIN block b ON b.id = p.id * 65536 + s.slot
     WHERE p.capture = s.capture) AS min,
    (SELECT max(b.max) FROM span p JOIN block b ON b.id = p.id * 65536 + s.slot
     WHERE p.capture = s.capture) AS max,
    (SELECT ifnull(sum(b.n), 0) FROM span p JOIN block b ON b.id = p.id * 65536 + s.slot
     WHERE p.capture = s.capture) AS n
FROM stored_series s JOIN captures c ON c.id = s.capture;
