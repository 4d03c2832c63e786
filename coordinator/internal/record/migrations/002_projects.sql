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
