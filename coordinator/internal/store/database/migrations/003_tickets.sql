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
