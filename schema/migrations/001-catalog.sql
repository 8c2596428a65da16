-- Catalogues: what can be counted. Each keeps every record of its input. `attributes` is a JSON
-- object of whatever has no column of its own, as written. Codes are unsigned 64-bit numbers kept
-- in SQLite's signed ones. A *_key is a name under the rule that links the spellings of
-- different gator releases (catalog/names.h).

-- One row. The generation grows with every change to any catalogue.
CREATE TABLE catalog_state (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    generation INTEGER NOT NULL
) STRICT;
INSERT INTO catalog_state VALUES (1, 0);

CREATE TABLE catalog (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE CHECK (name <> ''),
    recency INTEGER NOT NULL UNIQUE CHECK (recency >= 0), -- highest is newest; builtin has 0
    format TEXT,
    source TEXT,
    version TEXT,
    imported_at TEXT NOT NULL
) STRICT;

CREATE TABLE pmu (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('core', 'uncore', 'smmuv3')),
    name TEXT,
    name_key TEXT,
    core TEXT,
    counter_set TEXT, -- the stem
    set_key TEXT,
    counters INTEGER CHECK (counters >= 0),
    has_cycles INTEGER NOT NULL CHECK (has_cycles IN (0, 1)),
    version INTEGER NOT NULL, -- of pmus.xml; 0 for other formats
    is_stated INTEGER NOT NULL CHECK (is_stated IN (0, 1)), -- 0: named after a folder
    is_local INTEGER NOT NULL CHECK (is_local IN (0, 1)), -- 1: links within its catalogue only
    device TEXT,
    parent TEXT,
    compat TEXT,
    file TEXT,
    line INTEGER,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;
CREATE INDEX pmu_by_name ON pmu (catalog, name_key);

CREATE TABLE pmu_cpuid (
    id INTEGER PRIMARY KEY, -- the order in which patterns are tried
    pmu INTEGER NOT NULL REFERENCES pmu ON DELETE CASCADE,
    cpuid TEXT, -- '0x41d03', or a POSIX regular expression for x86 or RISC-V ids
    is_pattern INTEGER NOT NULL CHECK (is_pattern IN (0, 1)),
    min_revision INTEGER CHECK (min_revision BETWEEN 0 AND 255),
    attributes TEXT CHECK (attributes GLOB '{*}'),
    CHECK (is_pattern OR cpuid GLOB '0x[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]')
) STRICT;
CREATE INDEX pmu_cpuid_by_pmu ON pmu_cpuid (pmu);
CREATE INDEX pmu_cpuid_by_cpuid ON pmu_cpuid (cpuid);

CREATE TABLE category (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    name TEXT,
    counter_set TEXT, -- by name, since the set may be missing or in another catalogue
    set_key TEXT,
    file TEXT,
    line INTEGER,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;
CREATE INDEX category_by_catalog ON category (catalog);
CREATE INDEX category_by_set ON category (set_key);

CREATE TABLE counter_set (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    category INTEGER REFERENCES category ON DELETE CASCADE, -- that it is nested in
    name TEXT,
    set_key TEXT,
    count INTEGER CHECK (count >= 0),
    file TEXT,
    line INTEGER,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;
CREATE INDEX counter_set_by_category ON counter_set (category);

CREATE TABLE counter_slot (
    counter_set INTEGER NOT NULL REFERENCES counter_set ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}'),
    PRIMARY KEY (counter_set, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE option_set (
    id INTEGER PRIMARY KEY,
    category INTEGER NOT NULL REFERENCES category ON DELETE CASCADE,
    name TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;
CREATE INDEX option_set_by_name ON option_set (category, name);

CREATE TABLE event_option (
    option_set INTEGER NOT NULL REFERENCES option_set ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT,
    delta INTEGER,
    description TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}'),
    PRIMARY KEY (option_set, position)
) STRICT, WITHOUT ROWID;

-- What is said of an event. Many cores say the same, so it is stored and indexed once.
CREATE TABLE event_text (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    mnemonic TEXT,
    counter TEXT,
    title TEXT,
    name TEXT,
    description TEXT,
    -- The next four are read from the attributes, with the defaults and older spellings applied.
    unit TEXT,
    class TEXT NOT NULL,
    display TEXT NOT NULL,
    multiplier REAL NOT NULL,
    attributes TEXT CHECK (attributes GLOB '{*}'),
    CHECK (class = 'delta' OR class = 'absolute' OR class = 'activity' OR class = 'incident')
) STRICT;

CREATE TABLE event (
    id INTEGER PRIMARY KEY,
    category INTEGER NOT NULL REFERENCES category ON DELETE CASCADE,
    text INTEGER NOT NULL REFERENCES event_text,
    code INTEGER,
    config1 INTEGER,
    terms TEXT,
    option_set TEXT, -- by name within the category, since it may be missing
    line INTEGER
) STRICT;
CREATE INDEX event_by_category ON event (category);
CREATE INDEX event_by_text ON event (text);

CREATE VIRTUAL TABLE event_search USING fts5 (
    mnemonic, counter, title, name, description,
    content = event_text, content_rowid = id
);

CREATE TABLE configuration (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    revision INTEGER CHECK (revision >= 0),
    file TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;

CREATE TABLE configuration_entry (
    configuration INTEGER NOT NULL REFERENCES configuration ON DELETE CASCADE,
    position INTEGER NOT NULL,
    counter TEXT,
    code INTEGER,
    count INTEGER CHECK (count >= 0),
    cores INTEGER CHECK (cores >= 0),
    line INTEGER,
    attributes TEXT CHECK (attributes GLOB '{*}'),
    PRIMARY KEY (configuration, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE metric (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    counter_set TEXT, -- NULL: for any machine that has the events
    set_key TEXT,
    name TEXT,
    title TEXT,
    description TEXT,
    formula TEXT,
    unit TEXT,
    scale REAL NOT NULL,
    group_names TEXT, -- separated by ';'
    unsupported TEXT, -- why the formula cannot be computed
    min_revision INTEGER NOT NULL CHECK (min_revision BETWEEN 0 AND 255),
    max_revision INTEGER NOT NULL CHECK (max_revision BETWEEN min_revision AND 255),
    file TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;
CREATE INDEX metric_by_set ON metric (set_key);

CREATE TABLE metric_group (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    counter_set TEXT,
    name TEXT,
    title TEXT,
    description TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;

-- Elements that are kept without being acted on, such as <spe>. `owner` is the id of the row
-- that holds the tree, in the table that `place` names; the two roots have none.
CREATE TABLE catalog_element (
    id INTEGER PRIMARY KEY,
    catalog INTEGER NOT NULL REFERENCES catalog ON DELETE CASCADE,
    place TEXT NOT NULL CHECK (
        place IN ('events_root', 'pmus_root', 'pmu', 'category', 'event', 'configuration')),
    owner INTEGER CHECK ((owner IS NULL) = (place GLOB '*_root')),
    parent INTEGER REFERENCES catalog_element ON DELETE CASCADE CHECK (parent < id),
    name TEXT NOT NULL,
    text TEXT,
    attributes TEXT CHECK (attributes GLOB '{*}')
) STRICT;
CREATE INDEX catalog_element_by_parent ON catalog_element (parent);

-- The x86 and RISC-V ids that captures have had. Catalogues know those by patterns, which SQL
-- cannot match, so each gets rows of its own among the merged cores.
CREATE TABLE recorded_cpuid (
    cpuid TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- The last three tables are derived, and rebuilt with every change to a catalogue. The code that
-- answers look-ups fills them, so SQL and the routes cannot disagree.

CREATE TABLE pmu_category (
    pmu INTEGER NOT NULL REFERENCES pmu,
    category INTEGER NOT NULL REFERENCES category,
    PRIMARY KEY (pmu, category)
) STRICT, WITHOUT ROWID;
CREATE INDEX pmu_category_by_category ON pmu_category (category);

CREATE TABLE merged_core (
    id INTEGER PRIMARY KEY,
    cpuid TEXT NOT NULL UNIQUE,
    core TEXT,
    pmu INTEGER NOT NULL REFERENCES pmu
) STRICT;

-- `event` is the newest record; the code, counter and mnemonic may be borrowed from older ones.
-- There are no foreign keys, which would triple the cost of emptying and filling the table.
CREATE TABLE merged_event (
    core INTEGER NOT NULL, -- of merged_core
    position INTEGER NOT NULL,
    event INTEGER NOT NULL, -- of event
    code INTEGER,
    counter TEXT,
    mnemonic TEXT,
    PRIMARY KEY (core, position)
) STRICT, WITHOUT ROWID;
