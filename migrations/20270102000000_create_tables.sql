-- Runs unchanged on SQLite and PostgreSQL. Ids are version 7 UUIDs, which sort by age and hold their
-- time of creation. A "sealed" column is encrypted under its owner's row of secrets.

-- Rows are only appended or overwritten in place, never deleted. SQLite then never moves one, so a
-- secret exists in one place in the file and zeroing it there erases everything sealed under it.
CREATE TABLE secrets (
    owner TEXT PRIMARY KEY,
    secret BYTEA NOT NULL
);

-- Shared by every collection that uses the same model.
CREATE TABLE models (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    sealed_file BYTEA NOT NULL
);

CREATE TABLE collections (
    id TEXT PRIMARY KEY,
    name_digest TEXT NOT NULL UNIQUE,
    sealed_name BYTEA NOT NULL,
    model_id TEXT NOT NULL REFERENCES models (id),
    stranger_rate DOUBLE PRECISION NOT NULL,
    threshold DOUBLE PRECISION NOT NULL,
    -- How many faces it had when it was last trained, whether or not that changed its model.
    faces_at_training BIGINT NOT NULL DEFAULT 0,
    -- Raised by every write.
    revision BIGINT NOT NULL,
    -- Replaced when the rows of changes no longer lead from an older snapshot to this one.
    generation TEXT NOT NULL
);

CREATE TABLE collection_models (
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    model_id TEXT NOT NULL REFERENCES models (id),
    origin TEXT NOT NULL,
    calibration TEXT NOT NULL,
    trained_faces BIGINT NOT NULL,
    -- The model holds vectors of the faces enrolled up to this revision; 0 if it holds none.
    holds_revision BIGINT NOT NULL,
    -- 1 once one of those faces is erased.
    holds_erased BIGINT NOT NULL,
    added_at BIGINT NOT NULL,
    -- The revision at which it last went live; 0 if it never did.
    activated_revision BIGINT NOT NULL,
    PRIMARY KEY (collection_id, model_id)
);

CREATE TABLE people (
    id TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    sealed_profile BYTEA NOT NULL
);
CREATE INDEX people_by_collection ON people (collection_id, id);

CREATE TABLE faces (
    id TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    digest TEXT NOT NULL,
    sealed_details BYTEA NOT NULL,
    UNIQUE (collection_id, digest)
);
CREATE INDEX faces_by_collection ON faces (collection_id, id);
CREATE INDEX faces_by_person ON faces (person_id, id);

CREATE TABLE pictures (
    face_id TEXT PRIMARY KEY REFERENCES faces (id) ON DELETE CASCADE,
    sealed_picture BYTEA NOT NULL
);

CREATE TABLE templates (
    face_id TEXT NOT NULL REFERENCES faces (id) ON DELETE CASCADE,
    model_id TEXT NOT NULL,
    sealed_template BYTEA NOT NULL,
    PRIMARY KEY (face_id, model_id)
);

-- What each revision touched: a person, and perhaps one of their faces.
CREATE TABLE changes (
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    person_id TEXT NOT NULL,
    added_face TEXT,
    removed_face TEXT
);
CREATE INDEX changes_by_revision ON changes (collection_id, revision);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    key_id TEXT NOT NULL,
    task TEXT NOT NULL,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    lease TEXT NOT NULL,
    lease_until BIGINT NOT NULL,
    progress TEXT NOT NULL,
    outcome TEXT NOT NULL
);
CREATE INDEX jobs_by_collection ON jobs (collection_id, id);
CREATE INDEX jobs_by_state ON jobs (state, id);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    scope TEXT NOT NULL,
    collection_id TEXT REFERENCES collections (id) ON DELETE CASCADE
);

CREATE TABLE audit (
    id TEXT PRIMARY KEY,
    key_id TEXT NOT NULL,
    action TEXT NOT NULL,
    collection_id TEXT,
    subject TEXT NOT NULL
);
