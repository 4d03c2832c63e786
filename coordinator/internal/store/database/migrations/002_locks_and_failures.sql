-- Handlers that may still be running after their steps have ended. Each keeps its scenario's locks.
CREATE TABLE overruns (
    run       BIGINT  NOT NULL,
    ordinal   INTEGER NOT NULL,
    execution TEXT    NOT NULL,
    -- The instance that runs it.
    startup   TEXT    NOT NULL,
    address   TEXT    NOT NULL,
    team      TEXT    NOT NULL,
    -- The queue in which it keeps a place, named as in seats.team.
    queue     TEXT    NOT NULL,
    PRIMARY KEY (run, ordinal, execution, startup)
);

-- What the release gate must still know of labelled runs that retention has deleted: the results that were no pass.
CREATE TABLE expired_failures (
    project     TEXT    NOT NULL,
    key         TEXT    NOT NULL,
    run         BIGINT  NOT NULL,
    ordinal     INTEGER NOT NULL,
    environment TEXT    NOT NULL,
    variant     TEXT    NOT NULL,
    -- A JSON object.
    labels      {{bytes}} NOT NULL,
    -- A JSON array of such objects: the labels that it shares with each later result that has been deleted too.
    cleared     {{bytes}} NOT NULL,
    submitted   BIGINT  NOT NULL,
    ended       BIGINT,
    status      INTEGER NOT NULL,
    unsettled   INTEGER NOT NULL,
    cut         INTEGER NOT NULL,
    hook_failed INTEGER NOT NULL,
    PRIMARY KEY (project, key, run, ordinal)
);

-- The ways and the replaced teams of a run, in words. It is empty if there are none.
ALTER TABLE runs ADD COLUMN variant TEXT NOT NULL DEFAULT '';

-- A coordinator whose engine has a lower level does not claim the scenario.
ALTER TABLE scenarios ADD COLUMN engine_level INTEGER NOT NULL DEFAULT 0;

-- A quarantine does not excuse an unknown outcome. A run with no tally is counted again.
UPDATE runs SET tally = NULL WHERE load IS NULL AND id IN (SELECT run FROM scenarios WHERE quarantined = 1 AND unsettled = 1);

-- What this record has of the locks that it shares with others, or asks for.
CREATE TABLE tickets (
    scope      TEXT    NOT NULL,
    -- Empty for the scenarios that have no lock.
    locks      TEXT    NOT NULL,
    id         TEXT    NOT NULL,
    state      INTEGER NOT NULL,
    -- The life of the shared board in which it was granted, and when.
    generation TEXT    NOT NULL DEFAULT '',
    granted    BIGINT  NOT NULL DEFAULT 0,
    -- If it is held: by when a new scenario's waits must end. If it is wanted: when its holders' waits end.
    horizon    BIGINT  NOT NULL DEFAULT 0,
    reason     TEXT    NOT NULL DEFAULT '',
    PRIMARY KEY (scope, id)
);
-- A set of locks has one ticket, beside those that are lost.
CREATE UNIQUE INDEX live_tickets ON tickets (scope, locks) WHERE state < 3;

-- The ticket under which it began. It is empty where locks are not shared.
ALTER TABLE scenarios ADD COLUMN ticket TEXT NOT NULL DEFAULT '';

-- The number of the hold that it is in after a failure, or 0. It waits in the hold, and keeps the number while it cleans up after that.
ALTER TABLE scenarios ADD COLUMN hold INTEGER NOT NULL DEFAULT 0;
CREATE INDEX scenarios_in_a_hold ON scenarios (run, ordinal) WHERE hold > 0;
-- Somebody has continued it after a failure.
ALTER TABLE scenarios ADD COLUMN continued INTEGER NOT NULL DEFAULT 0;

-- The components that an attempt's traces have passed through, by service.name, with each service.version. That may be empty.
CREATE TABLE components (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    name    TEXT    NOT NULL,
    version TEXT    NOT NULL,
    PRIMARY KEY (run, ordinal, attempt, name, version)
) {{clustered}};
CREATE INDEX components_by_name ON components (name, run);
