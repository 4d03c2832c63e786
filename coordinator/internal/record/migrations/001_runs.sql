-- Times are nanoseconds since 1970. Phases, stages and statuses are the numbers of
-- their enums in stepmesh.record.v1, and the binary columns hold its messages.

CREATE TABLE runs (
    id        {{serial}},
    uid       TEXT    NOT NULL UNIQUE,
    environment TEXT  NOT NULL,
    -- The stage whose scenarios may be claimed.
    stage     INTEGER NOT NULL,
    parallel  INTEGER NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0,
    finished  BIGINT,
    -- Set once the reports are written and the services stopped.
    closed    INTEGER NOT NULL DEFAULT 0,
    spec      {{bytes}} NOT NULL,
    -- The secret parameters, encrypted, until the run has finished.
    secrets   {{bytes}}
);
CREATE INDEX open_runs ON runs (id) WHERE closed = 0;

-- Sources and manifests, each stored once.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    data {{bytes}} NOT NULL
);

CREATE TABLE sources (
    run      BIGINT  NOT NULL,
    position INTEGER NOT NULL,
    uri      TEXT    NOT NULL,
    hash     TEXT    NOT NULL,
    PRIMARY KEY (run, position)
) {{clustered}};

-- The manifest last seen at each fixed address.
CREATE TABLE addresses (
    address TEXT PRIMARY KEY,
    hash    TEXT NOT NULL
);

CREATE TABLE plans (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    key     TEXT    NOT NULL,
    -- The owners' names, each between commas.
    teams   TEXT    NOT NULL,
    plan    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal)
);
CREATE INDEX plans_by_key ON plans (key, run);

-- The part of a scenario that changes, kept small because every commit checks it.
CREATE TABLE scenarios (
    run      BIGINT  NOT NULL,
    ordinal  INTEGER NOT NULL,
    stage    INTEGER NOT NULL,
    phase    INTEGER NOT NULL,
    status   INTEGER NOT NULL DEFAULT 0,
    -- Goes up at each claim. A commit under an older epoch fails.
    epoch    BIGINT  NOT NULL DEFAULT 0,
    -- The number of the latest commit that changed the phase.
    version  BIGINT  NOT NULL DEFAULT 0,
    -- Set only while the scenario waits.
    wake_at  BIGINT,
    -- When a scenario that is ready stops waiting for a slot.
    deadline BIGINT,
    reason   TEXT    NOT NULL DEFAULT '',
    -- How many of its spans have been exported, and at which version.
    exported_spans   INTEGER NOT NULL DEFAULT 0,
    exported_version BIGINT  NOT NULL DEFAULT 0,
    -- The session's secret values, encrypted, until the scenario ends.
    secrets  {{bytes}},
    PRIMARY KEY (run, ordinal)
) {{clustered}};
CREATE INDEX scenarios_by_phase ON scenarios (run, phase, stage, ordinal);
CREATE INDEX scenarios_by_wake ON scenarios (run, wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE journal (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    version BIGINT  NOT NULL,
    entry   {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal, version)
) {{clustered}};

-- Evidence that is too large for the journal, by the fact that it belongs to.
CREATE TABLE evidence (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    version BIGINT  NOT NULL,
    fact    INTEGER NOT NULL,
    data    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal, version, fact)
);
