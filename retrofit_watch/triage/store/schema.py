"""The store's tables. `PRAGMA user_version` counts the steps that a file has had."""

STEPS = [
    """
    -- Counters that tell a process what others have changed.
    CREATE TABLE revisions (subject TEXT PRIMARY KEY, revision INTEGER NOT NULL);
    INSERT INTO revisions VALUES ('sessions', 0), ('decisions', 0), ('skills', 0);

    CREATE TABLE skills (id TEXT PRIMARY KEY, name TEXT NOT NULL, home TEXT NOT NULL);
    -- Which skill a loaded folder was, for when the folder is gone; and whether it is watched.
    CREATE TABLE sources (
        source TEXT PRIMARY KEY,
        skill TEXT NOT NULL REFERENCES skills,
        conditions TEXT NOT NULL,  -- a digest of all that `watch` depends on
        watch TEXT NOT NULL  -- JSON
    );
    -- The checkouts that the user has named.
    CREATE TABLE clones (folder TEXT PRIMARY KEY);
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY,
        skill TEXT NOT NULL REFERENCES skills,
        file TEXT NOT NULL,
        text TEXT NOT NULL,
        substituted TEXT NOT NULL,  -- JSON: the parts of the text that the client may have put in
        is_whole INTEGER NOT NULL,
        first_run REAL NOT NULL
    );
    CREATE INDEX versions_by_skill ON versions (skill);

    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        revision INTEGER NOT NULL,
        facts TEXT NOT NULL  -- JSON: the rest of a `Reading`
    );
    CREATE INDEX sessions_by_revision ON sessions (revision);
    CREATE TABLE runs (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        skill TEXT NOT NULL REFERENCES skills,
        source TEXT NOT NULL,
        version INTEGER REFERENCES versions,
        at REAL NOT NULL,
        record TEXT NOT NULL,
        is_failing INTEGER NOT NULL,
        passages TEXT NOT NULL  -- JSON: [[version, lines reached, lines failed], ...]
    );
    CREATE INDEX runs_by_session ON runs (session);
    CREATE TABLE sightings (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        skill TEXT NOT NULL REFERENCES skills,
        version INTEGER REFERENCES versions,
        folder TEXT NOT NULL,
        is_orphan INTEGER NOT NULL,
        is_outdated INTEGER NOT NULL,
        blamed_version INTEGER REFERENCES versions,
        blamed_line INTEGER,
        point TEXT NOT NULL  -- JSON, by evidence.serial
    );
    CREATE INDEX sightings_by_session ON sightings (session);

    CREATE TABLE decisions (
        id TEXT PRIMARY KEY,
        act TEXT NOT NULL,
        at REAL NOT NULL,
        last_seen REAL NOT NULL,
        records TEXT NOT NULL,  -- JSON: [[session, record], ...]
        outcome TEXT,
        role TEXT NOT NULL,
        note TEXT NOT NULL,
        closes INTEGER NOT NULL,
        lessons TEXT NOT NULL,  -- JSON, as is retro
        retro TEXT NOT NULL
    );
    CREATE TABLE finished (
        entry TEXT PRIMARY KEY,
        session TEXT NOT NULL,
        data_dir TEXT NOT NULL,
        watches TEXT NOT NULL,
        act TEXT NOT NULL,
        at INTEGER NOT NULL,
        outcome TEXT,
        until REAL
    );
    -- A change whose entries are being moved. See triage.journal.
    CREATE TABLE intents (id INTEGER PRIMARY KEY, change TEXT NOT NULL);
    -- Decisions from the TUI's JSON files, which named patterns by key. See triage.format1.
    CREATE TABLE format1_keys (
        decision TEXT PRIMARY KEY,
        key TEXT NOT NULL,
        session TEXT,  -- if the decision was on one entry only
        versions TEXT NOT NULL
    );
    """,
]
