"""The store's tables. `PRAGMA user_version` counts the steps that a file has had."""

STEPS = [
    """
    -- Counters that tell a process what others have changed.
    CREATE TABLE revisions (subject TEXT PRIMARY KEY, revision INTEGER NOT NULL);
    INSERT INTO revisions VALUES ('sessions', 0), ('decisions', 0);

    CREATE TABLE skills (id TEXT PRIMARY KEY, name TEXT NOT NULL, home TEXT NOT NULL);
    -- Which skill a loaded folder was, for when the folder is gone.
    CREATE TABLE sources (source TEXT PRIMARY KEY, skill TEXT NOT NULL REFERENCES skills);
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY,
        skill TEXT NOT NULL REFERENCES skills,
        text TEXT NOT NULL,
        substituted TEXT NOT NULL,  -- JSON: the parts of the text that the client may have put in
        first_run REAL NOT NULL
    );
    CREATE INDEX versions_by_skill ON versions (skill);

    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        revision INTEGER NOT NULL,
        transcript TEXT NOT NULL,
        stamps TEXT NOT NULL,  -- JSON, as are watches, data_dirs and unreadable
        rules INTEGER NOT NULL,
        watches TEXT NOT NULL,
        data_dirs TEXT NOT NULL,
        branch TEXT NOT NULL,
        job TEXT NOT NULL,
        skipped_lines INTEGER NOT NULL,
        unreadable TEXT NOT NULL,
        lacks_words INTEGER NOT NULL
    );
    CREATE INDEX sessions_by_revision ON sessions (revision);
    CREATE TABLE runs (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        skill TEXT NOT NULL REFERENCES skills,
        version INTEGER REFERENCES versions,
        at REAL NOT NULL
    );
    CREATE INDEX runs_by_session ON runs (session);
    CREATE TABLE sightings (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        skill TEXT NOT NULL REFERENCES skills,
        version INTEGER REFERENCES versions,
        folder TEXT NOT NULL,
        is_orphan INTEGER NOT NULL,
        is_outdated INTEGER NOT NULL,
        point TEXT NOT NULL  -- JSON, by evidence.serial
    );
    CREATE INDEX sightings_by_session ON sightings (session);
    -- What `scan` found in each transcript, and under which config and rules.
    CREATE TABLE scanned (
        transcript TEXT PRIMARY KEY,
        conditions TEXT NOT NULL,
        entry TEXT
    );

    CREATE TABLE decisions (
        id TEXT PRIMARY KEY,
        act TEXT NOT NULL,
        at REAL NOT NULL,
        last_seen REAL NOT NULL,
        records TEXT NOT NULL,  -- JSON: [[session, record], ...]
        outcome TEXT,
        mutes INTEGER NOT NULL,
        note TEXT NOT NULL,
        closes INTEGER NOT NULL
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
