-- Times are nanoseconds since 1970. Phases, stages and statuses are the numbers of
-- their enums in stepmesh.record.v1, and the binary columns hold its messages.

CREATE TABLE runs (
    id          {{serial}},
    uid         TEXT    NOT NULL UNIQUE,
    project     TEXT    NOT NULL,
    environment TEXT    NOT NULL,
    -- The runs of one scope share their locks. It is the environment, or the uid of a run that is isolated.
    scope       TEXT    NOT NULL,
    copies      INTEGER NOT NULL,
    definition  TEXT    NOT NULL,
    -- It is no part of any history: an author's trial, or a load run.
    trial       INTEGER NOT NULL,
    -- It is executed elsewhere.
    published   INTEGER NOT NULL,
    -- For a load run: its settings, when it began, and how many scenarios it has made.
    load         {{bytes}},
    load_began   BIGINT,
    load_spawned INTEGER NOT NULL DEFAULT 0,
    -- The idempotency key, and a hash of the request that came with it.
    request_key  TEXT,
    request_hash TEXT   NOT NULL,
    -- Any coordinator that serves may claim the scenarios of a served run. Only its
    -- holder may claim those of another, or close any run.
    served    INTEGER NOT NULL,
    holder    TEXT    NOT NULL,
    -- Some scenario has a lock.
    locking   INTEGER NOT NULL,
    -- The stage whose scenarios may be claimed.
    stage     INTEGER NOT NULL,
    parallel  INTEGER NOT NULL,
    -- Who cancelled it.
    cancelled TEXT,
    finished  BIGINT,
    -- Set once the reports are written and the services stopped.
    closed    INTEGER NOT NULL DEFAULT 0,
    pinned    INTEGER NOT NULL DEFAULT 0,
    spec      {{bytes}} NOT NULL,
    -- Its progress, once it is closed.
    tally     {{bytes}},
    -- The secret parameters, encrypted, until the run has finished.
    secrets   {{bytes}}
);
CREATE INDEX open_runs ON runs (scope, id) WHERE closed = 0;
CREATE INDEX runs_by_project ON runs (project, id);
CREATE UNIQUE INDEX runs_by_request ON runs (project, request_key) WHERE request_key IS NOT NULL;

-- What runs are looked up by: "team:NAME", "label:KEY=VALUE" and "manifest:TEAM/HASH".
CREATE TABLE marks (
    run  BIGINT NOT NULL,
    mark TEXT   NOT NULL,
    PRIMARY KEY (run, mark)
) {{clustered}};
CREATE INDEX runs_by_mark ON marks (mark, run);

-- The texts of files and the manifests, each stored once.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    data {{bytes}} NOT NULL
);

CREATE TABLE sources (
    run      BIGINT  NOT NULL,
    position INTEGER NOT NULL,
    uri      TEXT    NOT NULL,
    hash     TEXT    NOT NULL,
    -- The hash of the Gherkin that a diagram or a model stood for.
    gherkin  TEXT,
    PRIMARY KEY (run, position)
) {{clustered}};
CREATE INDEX sources_by_hash ON sources (hash);
CREATE INDEX sources_by_gherkin ON sources (gherkin);

-- The manifest last seen at each fixed address.
CREATE TABLE addresses (
    address TEXT PRIMARY KEY,
    hash    TEXT NOT NULL
);

CREATE TABLE plans (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    key     TEXT    NOT NULL,
    uri     TEXT    NOT NULL,
    line    INTEGER NOT NULL,
    feature TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    -- The owners' names, each between commas.
    teams   TEXT    NOT NULL,
    steps   INTEGER NOT NULL,
    -- How long it may wait in all.
    waits   BIGINT  NOT NULL,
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
    -- It holds these from its first claim until it is done.
    locks    TEXT    NOT NULL,
    quarantined INTEGER NOT NULL,
    -- From 1 in a run that has several copies of its environment, once it has one.
    copy     INTEGER NOT NULL DEFAULT 0,
    status   INTEGER NOT NULL DEFAULT 0,
    -- The coordinator that made the latest claim.
    owner    TEXT    NOT NULL DEFAULT '',
    -- Goes up at each claim. A commit under an older epoch fails.
    epoch    BIGINT  NOT NULL DEFAULT 0,
    -- The number of the latest commit that changed the phase.
    version  BIGINT  NOT NULL DEFAULT 0,
    -- Set only while the scenario waits.
    wake_at  BIGINT,
    -- When its latest wait ended. Those that are ready get slots in this order.
    woke     BIGINT  NOT NULL DEFAULT 0,
    -- When a scenario that is ready stops waiting for a slot.
    deadline BIGINT,
    -- Why it did not run, or what holds it up.
    reason   TEXT    NOT NULL DEFAULT '',
    -- An author has cut a wait short.
    cut      INTEGER NOT NULL DEFAULT 0,
    -- What its journal comes to, once it is done.
    ended     BIGINT,
    took      BIGINT  NOT NULL DEFAULT 0,
    attempts  INTEGER NOT NULL DEFAULT 0,
    passing   INTEGER NOT NULL DEFAULT 0,
    unsettled INTEGER NOT NULL DEFAULT 0,
    build     BIGINT  NOT NULL DEFAULT 0,
    -- How many of its spans have been exported, and at which version.
    exported_spans   INTEGER NOT NULL DEFAULT 0,
    exported_version BIGINT  NOT NULL DEFAULT 0,
    -- The session's secret values, encrypted, until the scenario ends.
    secrets  {{bytes}},
    PRIMARY KEY (run, ordinal)
) {{clustered}};
CREATE INDEX scenarios_by_phase ON scenarios (run, phase, stage, locks, ordinal);
CREATE INDEX scenarios_by_wake ON scenarios (run, wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX ready_scenarios ON scenarios (run, woke, ordinal) WHERE phase = 4;
CREATE INDEX scenarios_by_deadline ON scenarios (run, phase, deadline) WHERE deadline IS NOT NULL;

-- It is not clustered, so that the entries of one commit share a few pages.
CREATE TABLE journal (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    version BIGINT  NOT NULL,
    entry   {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal, version)
);

-- Evidence that is too large for the journal, by the fact that it belongs to.
CREATE TABLE evidence (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    version BIGINT  NOT NULL,
    fact    INTEGER NOT NULL,
    data    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal, version, fact)
);

-- The spans that components have sent.
CREATE TABLE spans (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    id      {{bytes}} NOT NULL,
    data    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal, id)
);

-- For a short time after a scenario's end: encrypted hashes of its secrets, to hide them in spans that come late.
CREATE TABLE prints (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    taken   BIGINT  NOT NULL,
    data    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal)
);

-- Why scenarios did not pass, as worked out from their journals and spans. A row that is missing is made again.
CREATE TABLE failures (
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    cause   TEXT    NOT NULL,
    data    {{bytes}} NOT NULL,
    PRIMARY KEY (run, ordinal)
);
CREATE INDEX failures_by_cause ON failures (cause, run);

-- For each run and set of locks, the first scenario that is blocked.
CREATE TABLE lock_queue (
    run     BIGINT  NOT NULL,
    locks   TEXT    NOT NULL,
    ordinal INTEGER NOT NULL,
    since   BIGINT  NOT NULL,
    -- When it last asked. One that stops asking loses its place.
    seen    BIGINT  NOT NULL,
    reason  TEXT    NOT NULL,
    PRIMARY KEY (run, locks)
);

-- The queue of each team that caps its steps. The first few in it may call.
CREATE TABLE seats (
    id      {{serial}},
    -- ENVIRONMENT/TEAM.
    team    TEXT    NOT NULL,
    run     BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    expires BIGINT  NOT NULL,
    UNIQUE (run, ordinal)
);
CREATE INDEX seats_by_team ON seats (team, id);

-- On PostgreSQL, the processes that are alive. Their claims last as long as their leases.
CREATE TABLE coordinators (
    id      TEXT PRIMARY KEY,
    serving INTEGER NOT NULL,
    expires BIGINT  NOT NULL
);

-- Facts about this database, which a backup leaves out.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value {{bytes}} NOT NULL
);

-- Users and projects are known by their names, which never change. The binary
-- columns hold messages of stepmesh.api.v1.

CREATE TABLE users (
    name          TEXT PRIMARY KEY,
    -- A bcrypt hash, or empty.
    password      TEXT    NOT NULL,
    -- The issuer and subject that OpenID Connect knows them by.
    identity      TEXT UNIQUE,
    administrator INTEGER NOT NULL DEFAULT 0,
    disabled      INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE team_people (
    person TEXT NOT NULL,
    team   TEXT NOT NULL,
    PRIMARY KEY (person, team)
);

-- Tokens, sessions and invitations, each by the SHA-256 of its secret.
CREATE TABLE tokens (
    id      {{serial}},
    hash    TEXT    NOT NULL UNIQUE,
    kind    TEXT    NOT NULL,
    -- Whose token it is, or who made the invitation.
    person  TEXT    NOT NULL,
    -- A token's name, the project of an invitation, or the user of a reset.
    subject TEXT    NOT NULL,
    role    INTEGER NOT NULL,
    created BIGINT  NOT NULL,
    expires BIGINT  NOT NULL,
    used    BIGINT
);
CREATE INDEX tokens_by_person ON tokens (person, id);

CREATE TABLE projects (
    name TEXT PRIMARY KEY
);

CREATE TABLE members (
    project TEXT    NOT NULL,
    person  TEXT    NOT NULL,
    role    INTEGER NOT NULL,
    PRIMARY KEY (project, person)
);
CREATE INDEX members_by_person ON members (person, project);

CREATE TABLE revisions (
    project    TEXT    NOT NULL,
    path       TEXT    NOT NULL,
    -- The path in lower case.
    folded     TEXT    NOT NULL,
    number     INTEGER NOT NULL,
    latest     INTEGER NOT NULL,
    -- Empty for a deletion.
    hash       TEXT    NOT NULL,
    author     TEXT    NOT NULL,
    time       BIGINT  NOT NULL,
    -- Where the file came from, or for a deletion where it went.
    moved      TEXT    NOT NULL,
    pushed     INTEGER NOT NULL,
    PRIMARY KEY (project, path, number)
);
CREATE INDEX files ON revisions (project, path) WHERE latest = 1;
CREATE INDEX files_in_any_case ON revisions (project, folded) WHERE latest = 1;
CREATE INDEX revisions_by_hash ON revisions (hash);

CREATE TABLE definitions (
    project   TEXT    NOT NULL,
    name      TEXT    NOT NULL,
    revision  INTEGER NOT NULL,
    spec      {{bytes}} NOT NULL,
    next_time BIGINT,
    problem   TEXT    NOT NULL DEFAULT '',
    PRIMARY KEY (project, name)
);
CREATE INDEX definitions_by_time ON definitions (next_time) WHERE next_time IS NOT NULL;

CREATE TABLE quarantines (
    project TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    title   TEXT   NOT NULL,
    reason  TEXT   NOT NULL,
    until   BIGINT NOT NULL,
    author  TEXT   NOT NULL,
    PRIMARY KEY (project, key)
);

CREATE TABLE events (
    id      {{serial}},
    time    BIGINT NOT NULL,
    actor   TEXT   NOT NULL,
    action  TEXT   NOT NULL,
    project TEXT   NOT NULL,
    subject TEXT   NOT NULL
);
CREATE INDEX events_by_project ON events (project, id);

-- The messages to the targets of notifications. One that is delivered or given up is due never.
CREATE TABLE notices (
    run    BIGINT  NOT NULL,
    target TEXT    NOT NULL,
    id     TEXT    NOT NULL,
    body   {{bytes}} NOT NULL,
    made   BIGINT  NOT NULL,
    due    BIGINT,
    tries  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, target)
);
CREATE INDEX notices_on_their_way ON notices (target, run) WHERE due IS NOT NULL;

{{statistics}}
