-- +goose Up

-- An entry asks for an object to be deleted, once it is due, unless a row names the object by then. An entry that is not
-- due yet holds the object for the writer that is storing it. Entries are only ever added, so that adding one neither
-- waits for a sweep nor is overlooked by one.
ALTER TABLE condemned RENAME TO pending_deletions;
ALTER TABLE pending_deletions
    DROP CONSTRAINT condemned_pkey,
    ADD COLUMN id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ADD COLUMN due_at timestamptz NOT NULL DEFAULT now();

ALTER FUNCTION condemn RENAME TO schedule_deletion;
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION schedule_deletion() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pending_deletions (key)
    SELECT key FROM unnest(ARRAY[OLD.image, to_jsonb(OLD) ->> 'features']) AS key WHERE key <> '';
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- The sizes of objects, where they are known. A writer and a sweep of one key take turns by locking its row.
CREATE TABLE objects (key text PRIMARY KEY, size bigint);

-- The shards that an unfinished import has copied. The stamp changes with any file that a shard was read from.
CREATE TABLE imported_shards (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    stamp         text NOT NULL,
    samples       json NOT NULL,
    objects       text[] NOT NULL,
    PRIMARY KEY (collection_id, stamp)
);
-- +goose StatementBegin
CREATE FUNCTION schedule_deletions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pending_deletions (key) SELECT unnest(OLD.objects);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER removed AFTER DELETE ON imported_shards FOR EACH ROW EXECUTE FUNCTION schedule_deletions();

-- A cache of the space that each large collection takes, and the state of the rows when that was added up.
CREATE TABLE usages (
    collection_id bigint PRIMARY KEY REFERENCES collections ON DELETE CASCADE,
    usage         jsonb NOT NULL,
    versions      text NOT NULL,
    objects       text NOT NULL,
    good_until    timestamptz NOT NULL
);

-- The highest number of a removed version. No later version takes it, since exports and models may still carry it.
ALTER TABLE collections ADD COLUMN removed_version integer NOT NULL DEFAULT 0;

-- Removing a collection or a version removes what belongs to it.
ALTER TABLE sources DROP CONSTRAINT sources_collection_id_fkey,
    ADD FOREIGN KEY (collection_id) REFERENCES collections ON DELETE CASCADE;
ALTER TABLE people DROP CONSTRAINT people_collection_id_fkey,
    ADD FOREIGN KEY (collection_id) REFERENCES collections ON DELETE CASCADE;
ALTER TABLE held_out DROP CONSTRAINT held_out_collection_id_fkey,
    ADD FOREIGN KEY (collection_id) REFERENCES collections ON DELETE CASCADE;
ALTER TABLE claims DROP CONSTRAINT claims_collection_id_fkey,
    ADD FOREIGN KEY (collection_id) REFERENCES collections ON DELETE CASCADE;
ALTER TABLE mines DROP CONSTRAINT mines_source_id_fkey,
    ADD FOREIGN KEY (source_id) REFERENCES sources ON DELETE CASCADE;
ALTER TABLE portraits DROP CONSTRAINT portraits_source_id_fkey,
    ADD FOREIGN KEY (source_id) REFERENCES sources ON DELETE CASCADE;
ALTER TABLE items DROP CONSTRAINT items_source_id_fkey,
    ADD FOREIGN KEY (source_id) REFERENCES sources ON DELETE CASCADE;
ALTER TABLE categories DROP CONSTRAINT categories_source_id_fkey,
    ADD FOREIGN KEY (source_id) REFERENCES sources ON DELETE CASCADE;
ALTER TABLE files DROP CONSTRAINT files_source_id_fkey,
    ADD FOREIGN KEY (source_id) REFERENCES sources ON DELETE CASCADE;
ALTER TABLE exports DROP CONSTRAINT exports_version_id_fkey,
    ADD FOREIGN KEY (version_id) REFERENCES versions ON DELETE CASCADE;
