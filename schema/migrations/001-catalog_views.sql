-- The public views of the catalogues.

CREATE VIEW catalogs AS
SELECT name, recency, format, source, imported_at FROM catalog;

-- A row for each cpuid of a core PMU, and one for each other PMU.
CREATE VIEW pmus AS
SELECT c.name AS catalog, p.name AS id, p.kind, i.cpuid, p.core, p.counters, p.counter_set,
    p.has_cycles, p.device, i.min_revision, p.attributes, p.file, p.line
FROM pmu p
JOIN catalog c ON c.id = p.catalog
LEFT JOIN pmu_cpuid i ON i.pmu = p.id;

CREATE VIEW events AS
SELECT e.id, c.name AS catalog, g.name AS category, g.counter_set, e.code, e.config1, t.counter,
    t.mnemonic, t.title, t.name, t.description, e.option_set, e.terms, t.unit, t.class, t.display,
    t.multiplier, t.attributes, g.file, e.line
FROM event e
JOIN event_text t ON t.id = e.text
JOIN category g ON g.id = e.category
JOIN catalog c ON c.id = g.catalog;

CREATE VIEW options AS
SELECT c.name AS catalog, g.name AS category, g.counter_set, s.name AS option_set, o.name,
    o.delta, o.description, o.attributes
FROM event_option o
JOIN option_set s ON s.id = o.option_set
JOIN category g ON g.id = s.category
JOIN catalog c ON c.id = g.catalog;

-- A row for each entry.
CREATE VIEW configurations AS
SELECT c.name AS catalog, f.revision, e.counter, e.code, e.count, e.cores, e.attributes, f.file,
    e.line
FROM configuration_entry e
JOIN configuration f ON f.id = e.configuration
JOIN catalog c ON c.id = f.catalog;

CREATE VIEW metrics AS
SELECT c.name AS catalog, m.counter_set, m.name, m.title, m.description, m.formula, m.unit,
    m.scale, m.group_names, m.unsupported, m.min_revision, m.max_revision, m.attributes, m.file
FROM metric m
JOIN catalog c ON c.id = m.catalog;

-- Every catalogue merged: one row for each core and event. `event` is an id of `events`.
CREATE VIEW cpu_events AS
SELECT k.cpuid, k.core, c.name AS catalog, m.code, e.config1, m.counter, m.mnemonic,
    t.title, t.name, t.description, t.unit, t.class, t.attributes, e.id AS event
FROM merged_core k
JOIN merged_event m ON m.core = k.id
JOIN event e ON e.id = m.event
JOIN event_text t ON t.id = e.text
JOIN catalog c ON c.id = t.catalog;
