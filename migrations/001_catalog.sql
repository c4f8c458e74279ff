-- +goose Up

CREATE TABLE collections (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A folder or a site that a collection draws on.
CREATE TABLE sources (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL REFERENCES collections,
    origin        text NOT NULL,
    -- Each walk through the source is a pass. An unfinished one is resumed if its seeds are the same.
    pass          integer NOT NULL DEFAULT 0,
    seeds         text[] NOT NULL DEFAULT '{}',
    finished      boolean NOT NULL DEFAULT true,
    UNIQUE (collection_id, origin)
);

-- The settings of a mine. They hold names, so workflows pass only the id.
CREATE TABLE mines (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id bigint NOT NULL REFERENCES sources,
    spec      jsonb NOT NULL,
    begun_at  timestamptz
);
CREATE UNIQUE INDEX ON mines (source_id, md5(spec::text));

CREATE TABLE people (
    collection_id bigint NOT NULL REFERENCES collections,
    identity      text NOT NULL,
    name          text NOT NULL,
    aliases       text[] NOT NULL,
    gender        text NOT NULL,
    occupations   text[] NOT NULL,
    PRIMARY KEY (collection_id, identity)
);

CREATE TABLE portraits (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL,
    identity      text NOT NULL,
    source_id     bigint NOT NULL REFERENCES sources,
    name          text NOT NULL,
    location      text NOT NULL,
    stamp         text NOT NULL,
    image         text NOT NULL DEFAULT '',
    face_version  text NOT NULL DEFAULT '',
    embedding     real[],
    dropped       text NOT NULL DEFAULT '',
    claimed_at    timestamptz,
    UNIQUE (collection_id, identity, source_id, name),
    FOREIGN KEY (collection_id, identity) REFERENCES people ON DELETE CASCADE
);

-- Wikidata items that a pass has looked up. The identity is empty for what is not a person.
CREATE TABLE items (
    source_id bigint NOT NULL REFERENCES sources,
    item      text NOT NULL,
    identity  text NOT NULL,
    PRIMARY KEY (source_id, item)
);

-- The categories of a pass: its frontier, and the visited set that ends cycles.
CREATE TABLE categories (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id bigint NOT NULL REFERENCES sources,
    title     text NOT NULL,
    identity  text NOT NULL, -- whose photos it holds; empty for a list of people
    depth     integer NOT NULL,
    state     text NOT NULL CHECK (state IN ('seed', 'unknown', 'open', 'done')),
    cursor    jsonb
);
CREATE UNIQUE INDEX ON categories (source_id, title, identity, (state IN ('seed', 'unknown')));
CREATE INDEX ON categories (source_id, state, (identity = ''), id) WHERE state <> 'done';

CREATE TYPE stage AS ENUM ('found', 'described', 'captioned', 'stored', 'annotated');

CREATE TABLE files (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id   bigint NOT NULL,
    source_id       bigint NOT NULL REFERENCES sources,
    key             text NOT NULL,   -- the page id, or the file_name
    name            text NOT NULL,   -- the title, or the file_name
    position        bigint NOT NULL,
    pass            integer NOT NULL,
    revision        text NOT NULL,   -- changes with the description
    stamp           text NOT NULL,   -- changes with the pixels
    candidates      text[] NOT NULL, -- the identities that the caption may name
    thumbnail       integer NOT NULL,

    stage           stage NOT NULL,
    dropped         text NOT NULL,
    failure         text NOT NULL DEFAULT '', -- trouble that could pass; never a verdict
    -- Rises when the inputs change, so that work begun on the old ones is not recorded.
    generation      integer NOT NULL DEFAULT 0,

    location        text NOT NULL,
    description     text NOT NULL,
    attribution     jsonb NOT NULL,

    caption_version text NOT NULL DEFAULT '',
    text            text NOT NULL DEFAULT '',
    people          jsonb NOT NULL DEFAULT '[]',
    named           text[] NOT NULL DEFAULT '{}',
    verbs           text[] NOT NULL DEFAULT '{}',

    image           text NOT NULL DEFAULT '',
    width           integer NOT NULL DEFAULT 0,
    height          integer NOT NULL DEFAULT 0,

    photo_version   text NOT NULL DEFAULT '',
    boxes           jsonb NOT NULL DEFAULT '[]',
    faces           jsonb NOT NULL DEFAULT '[]',
    face_count      integer NOT NULL DEFAULT 0,
    features        text NOT NULL DEFAULT '',
    signature       bytea,
    duplicate_of    bigint REFERENCES files ON DELETE SET NULL,

    link_version    text NOT NULL DEFAULT '',
    links           jsonb NOT NULL DEFAULT '[]',
    absent          integer[] NOT NULL DEFAULT '{}',
    link_count      integer GENERATED ALWAYS AS (jsonb_array_length(links)) STORED,
    failed          boolean GENERATED ALWAYS AS (failure <> '') STORED,
    UNIQUE (source_id, key)
);
CREATE INDEX ON files (collection_id, id);
CREATE INDEX files_by_outcome ON files (collection_id, dropped, id) INCLUDE (stage, failed, link_count);
CREATE INDEX ON files USING gin (named) WHERE cardinality(named) > 0;
CREATE INDEX files_to_describe ON files (source_id, thumbnail, id) WHERE stage = 'found' AND dropped = '';
CREATE INDEX files_under_way ON files (source_id, stage, id) WHERE stage > 'found' AND stage < 'annotated' AND dropped = '' AND failure = '';
CREATE INDEX files_of_one_person ON files (collection_id, (named[1])) WHERE cardinality(named) = 1 AND face_count = 1;
CREATE INDEX ON files USING gin (candidates) WHERE caption_version <> '';
CREATE INDEX ON files (duplicate_of) WHERE duplicate_of IS NOT NULL;

CREATE TABLE versions (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL REFERENCES collections,
    number        integer NOT NULL,
    manifest      jsonb NOT NULL,
    statistics    jsonb NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (collection_id, number)
);

-- Where each sample of a version is, and the objects that it needs. An imported sample has no file.
CREATE TABLE members (
    version_id bigint NOT NULL,
    sample     text NOT NULL,
    file_id    bigint,
    split      text NOT NULL,
    shard      integer NOT NULL,
    image      text NOT NULL,
    features   text NOT NULL,
    PRIMARY KEY (version_id, sample)
);
CREATE INDEX ON members (file_id, version_id);
CREATE INDEX ON members (version_id, split, file_id);

CREATE TABLE held_out (
    collection_id bigint NOT NULL REFERENCES collections,
    identity      text NOT NULL,
    split         text NOT NULL,
    PRIMARY KEY (collection_id, identity)
);

CREATE TABLE runs (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL REFERENCES collections,
    name          text NOT NULL,
    version_id    bigint NOT NULL REFERENCES versions,
    request       jsonb NOT NULL,
    prefix        text NOT NULL DEFAULT 'models/' || gen_random_uuid(),
    record        jsonb, -- set when training ends
    reports       jsonb, -- by split; set when scoring ends
    finished_at   timestamptz,
    UNIQUE (collection_id, name)
);

CREATE TABLE exports (
    version_id bigint NOT NULL REFERENCES versions,
    format     text NOT NULL,
    location   text NOT NULL,
    PRIMARY KEY (version_id, format, location)
);

-- A claim that someone is in a box of an image. It names no file or link, so its verdicts outlive both.
CREATE TABLE claims (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL REFERENCES collections,
    image         text NOT NULL,
    identity      text NOT NULL,
    box           jsonb NOT NULL
);
CREATE INDEX ON claims (collection_id, image);

CREATE TABLE verdicts (
    claim_id bigint NOT NULL REFERENCES claims ON DELETE CASCADE,
    reviewer text NOT NULL,
    accepted boolean NOT NULL,
    PRIMARY KEY (claim_id, reviewer)
);

-- Keyed hashes of the people and files that must never come back.
CREATE TABLE forgotten (digest bytea PRIMARY KEY);
CREATE TABLE forgetting_key (key uuid NOT NULL);
INSERT INTO forgetting_key VALUES (gen_random_uuid());

-- When each kind of request may next start. The lane '' holds a pause of all the others.
CREATE TABLE budgets (
    name    text NOT NULL,
    lane    text NOT NULL,
    next_at timestamptz NOT NULL,
    PRIMARY KEY (name, lane)
);

-- Objects that a row has stopped naming, until they are deleted or found to be named by another.
CREATE TABLE condemned (key text PRIMARY KEY);

-- +goose StatementBegin
CREATE FUNCTION condemn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO condemned
    SELECT key FROM unnest(ARRAY[OLD.image, to_jsonb(OLD) ->> 'features']) AS key WHERE key <> ''
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER removed AFTER DELETE ON files FOR EACH ROW EXECUTE FUNCTION condemn();
CREATE TRIGGER removed AFTER DELETE ON members FOR EACH ROW EXECUTE FUNCTION condemn();
CREATE TRIGGER removed AFTER DELETE ON portraits FOR EACH ROW EXECUTE FUNCTION condemn();
CREATE TRIGGER replaced AFTER UPDATE ON files FOR EACH ROW
    WHEN (OLD.image NOT IN ('', NEW.image) OR OLD.features NOT IN ('', NEW.features)) EXECUTE FUNCTION condemn();
CREATE TRIGGER replaced AFTER UPDATE ON portraits FOR EACH ROW
    WHEN (OLD.image NOT IN ('', NEW.image)) EXECUTE FUNCTION condemn();
