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

-- What the release gate must still know of the runs that retention has deleted: the results that were no pass.
CREATE TABLE expired_failures (
    project     TEXT    NOT NULL,
    key         TEXT    NOT NULL,
    run         BIGINT  NOT NULL,
    ordinal     INTEGER NOT NULL,
    environment TEXT    NOT NULL,
    variant     TEXT    NOT NULL,
    -- A JSON object. Beside the labels of its run, it has the versions that this has met, and whether it was a trial.
    labels      {{bytes}} NOT NULL,
    -- A JSON array of such objects: the labels that it shares with each later result that has been deleted too.
    cleared     {{bytes}} NOT NULL,
    submitted   BIGINT  NOT NULL,
    ended       BIGINT,
    status      INTEGER NOT NULL,
    unsettled   INTEGER NOT NULL,
    cut         INTEGER NOT NULL,
    hook_failed INTEGER NOT NULL,
    continued   INTEGER NOT NULL,
    PRIMARY KEY (project, key, run, ordinal)
);

-- A run may have several notices for one target: one of its end, and one for each kind of hold.
ALTER TABLE notices RENAME TO notices_of_ends;
CREATE TABLE notices (
    run    BIGINT  NOT NULL,
    target TEXT    NOT NULL,
    id     TEXT    NOT NULL,
    body   {{bytes}} NOT NULL,
    made   BIGINT  NOT NULL,
    due    BIGINT,
    tries  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, target, id)
);
INSERT INTO notices SELECT run, target, id, body, made, due, tries FROM notices_of_ends;
DROP TABLE notices_of_ends;
CREATE INDEX notices_on_their_way ON notices (target, run) WHERE due IS NOT NULL;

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

-- Spans as they came, encrypted, until the secrets in them are known and can be hidden.
CREATE TABLE inbox (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    -- As in spans.
    id      {{bytes}} NOT NULL,
    attempt INTEGER NOT NULL,
    -- The coordinator that took it, and whether it goes on to the tracing backend.
    process TEXT    NOT NULL,
    relay   INTEGER NOT NULL,
    -- Whether it is of another trace, and the span of ours that it links to.
    adopted INTEGER NOT NULL,
    link    {{bytes}},
    size    INTEGER NOT NULL,
    data    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal, id)
);

-- While a run takes spans: when an attempt got its latest, and why some are lost.
CREATE TABLE arrivals (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    latest  BIGINT,
    lost    TEXT    NOT NULL DEFAULT '',
    PRIMARY KEY (run, ordinal, attempt)
) {{clustered}};

-- While a run takes spans: its components, with those whose spans are still in the inbox. Names and versions are hashed, as they are not masked.
CREATE TABLE senders (
    run     BIGINT  NOT NULL,
    name    TEXT    NOT NULL,
    ordinal INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    version TEXT    NOT NULL,
    PRIMARY KEY (run, name, ordinal, attempt, version)
) {{clustered}};

-- While a run takes spans: those of other traces that are part of an attempt, so that their children are too. A backup leaves them out.
CREATE TABLE adoptions (
    id      {{serial}},
    port    TEXT    NOT NULL,
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    trace   {{bytes}} NOT NULL,
    span    {{bytes}} NOT NULL,
    -- None of its children can have come before this.
    began   BIGINT  NOT NULL
);
CREATE INDEX adoptions_by_trace ON adoptions (trace);
CREATE INDEX adoptions_by_attempt ON adoptions (run, ordinal, attempt);

-- Those who take spans. A backup leaves them out.
CREATE TABLE receivers (
    id       TEXT PRIMARY KEY,
    process  TEXT   NOT NULL,
    -- The address of a command's run. It is empty for all shared coordinators.
    port     TEXT   NOT NULL,
    since    BIGINT NOT NULL,
    -- From when on somebody has taken spans at the port without a break.
    covered  BIGINT NOT NULL,
    -- The last adoption whose children it has handed over, and up to when it has told all that it knows.
    followed BIGINT NOT NULL,
    seen     BIGINT NOT NULL,
    ended    BIGINT
);

-- Losses that may be any attempt's, each with its latest time. A backup leaves them out.
CREATE TABLE refusals (
    port   TEXT   NOT NULL,
    -- The kind of loss, or the hash of an export that may yet come again.
    key    TEXT   NOT NULL,
    reason TEXT   NOT NULL,
    latest BIGINT NOT NULL,
    PRIMARY KEY (port, key)
);

-- The scenarios that may lack spans. Their traces cannot show that a component had no part in them.
CREATE TABLE gaps (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    PRIMARY KEY (run, ordinal)
) {{clustered}};

-- The rows of test data that have ever been lent, each with its latest loan. It outlives the run that it names.
CREATE TABLE loans (
    -- The environment. For a set that is per copy, it is the scope of the run.
    scope      TEXT    NOT NULL,
    -- 0, unless the run has several copies that each have such a set.
    copy       INTEGER NOT NULL,
    data_set   TEXT    NOT NULL,
    -- What all spellings of the row's name have in common.
    key        TEXT    NOT NULL,
    name       TEXT    NOT NULL,
    -- JSON: what finds the row again if its file gives it another name.
    origin     {{bytes}} NOT NULL,
    -- 0 is free, 1 lent, 2 out and 3 used up. An overrun of the scenario keeps even a free one.
    state      INTEGER NOT NULL,
    single_use INTEGER NOT NULL,
    run        BIGINT  NOT NULL,
    ordinal    INTEGER NOT NULL,
    role       TEXT    NOT NULL,
    project    TEXT    NOT NULL,
    -- Where the scenario is written, and who started its run.
    place      TEXT    NOT NULL,
    who        TEXT    NOT NULL,
    -- Why it is out.
    reason     TEXT    NOT NULL,
    since      BIGINT  NOT NULL,
    -- Each write, which is always a decision, sets it above all others of the scope. So a process reads only what is new.
    change     BIGINT  NOT NULL,
    PRIMARY KEY (scope, copy, data_set, key)
) {{clustered}};
CREATE INDEX loans_by_scenario ON loans (run, ordinal);
CREATE INDEX loans_by_change ON loans (scope, change);

-- 0 if it borrows no test data. Otherwise 1 more than the ordinal of the run's first plan with the same locks and requests.
ALTER TABLE scenarios ADD COLUMN borrows INTEGER NOT NULL DEFAULT 0;
DROP INDEX scenarios_by_phase;
CREATE INDEX scenarios_by_phase ON scenarios (run, phase, stage, borrows, locks, ordinal);

-- Scenarios with the same locks and other requests have places of their own.
ALTER TABLE lock_queue RENAME TO lock_queue_of_locks;
CREATE TABLE lock_queue (
    run     BIGINT  NOT NULL,
    locks   TEXT    NOT NULL,
    borrows INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    since   BIGINT  NOT NULL,
    seen    BIGINT  NOT NULL,
    reason  TEXT    NOT NULL,
    -- Before then it cannot have its rows, as far as the waits of their holders tell.
    rows_at BIGINT  NOT NULL,
    PRIMARY KEY (run, locks, borrows)
);
INSERT INTO lock_queue SELECT run, locks, 0, ordinal, since, seen, reason, 0 FROM lock_queue_of_locks;
DROP TABLE lock_queue_of_locks;

-- The rows of test data that a scenario has on the board which it shares with other records, or asks for there.
CREATE TABLE reservations (
    scope      TEXT    NOT NULL,
    id         TEXT    NOT NULL,
    -- The run may have been deleted since.
    run        BIGINT  NOT NULL,
    run_uid    TEXT    NOT NULL,
    ordinal    INTEGER NOT NULL,
    locks      TEXT    NOT NULL,
    state      INTEGER NOT NULL,
    -- JSON: the rows that each role would take, and the one that each has got.
    candidates {{bytes}} NOT NULL,
    granted    {{bytes}} NOT NULL,
    -- JSON: those of the candidates, for the board.
    origins    {{bytes}} NOT NULL,
    -- JSON: what the files call the candidates.
    names      {{bytes}} NOT NULL,
    generation TEXT    NOT NULL DEFAULT '',
    reason     TEXT    NOT NULL,
    due        INTEGER NOT NULL DEFAULT 0,
    contested  INTEGER NOT NULL DEFAULT 0,
    -- Its scenario has begun under it. Until then, seen is when that last asked, or when it was granted.
    used       INTEGER NOT NULL DEFAULT 0,
    seen       BIGINT  NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX reservations_by_scenario ON reservations (run, used, ordinal);

-- What the record last saw of the rows on an environment's board, as JSON. Each note of the board raises the revision.
CREATE TABLE shared_rows (
    scope    TEXT   NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    data     {{bytes}} NOT NULL
);
