-- +goose Up

-- The people of the files that are or could be kept, one a row. A trigger copies them from files.people, so that names
-- can be resolved without reading the files.
CREATE TABLE mentions (
    file_id       bigint NOT NULL REFERENCES files ON DELETE CASCADE,
    collection_id bigint NOT NULL,
    person        jsonb NOT NULL, -- without the spans
    words         text[] NOT NULL -- of the identity that the caption alone gave
);

-- The mentions that have come or gone since names were last resolved. A null one means that a person has changed.
CREATE TABLE changed_mentions (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    person        jsonb
);

CREATE FUNCTION words_of(person jsonb) RETURNS text[] LANGUAGE sql IMMUTABLE RETURN
    string_to_array(replace(coalesce(person #>> '{read_as,identity}', person ->> 'identity'), 'name:', ''), ' ');

INSERT INTO mentions
SELECT id, collection_id, person - 'mentions', words_of(person) FROM files, jsonb_array_elements(people) person
WHERE dropped IN ('', 'duplicate');
INSERT INTO changed_mentions SELECT id, NULL FROM collections;
CREATE INDEX ON mentions (file_id);
CREATE INDEX ON mentions USING gin (words);
CREATE INDEX ON changed_mentions (collection_id);

-- +goose StatementBegin
CREATE FUNCTION copy_mentions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    WITH gone AS (
        DELETE FROM mentions WHERE file_id = OLD.id RETURNING collection_id, person
    ), come AS (
        INSERT INTO mentions
        SELECT NEW.id, NEW.collection_id, person - 'mentions', words_of(person)
        FROM jsonb_array_elements(NEW.people) person WHERE NEW.dropped IN ('', 'duplicate')
        RETURNING collection_id, person
    )
    INSERT INTO changed_mentions
    SELECT * FROM (TABLE gone UNION TABLE come) changed WHERE collection_id IN (SELECT id FROM collections);
    RETURN OLD;
END $$;
-- +goose StatementEnd
CREATE TRIGGER mentions_added AFTER INSERT ON files FOR EACH ROW
    WHEN (NEW.people <> '[]') EXECUTE FUNCTION copy_mentions();
CREATE TRIGGER mentions_changed AFTER UPDATE OF people, dropped ON files FOR EACH ROW
    WHEN (OLD.people <> NEW.people
        OR NEW.people <> '[]' AND (OLD.dropped IN ('', 'duplicate')) <> (NEW.dropped IN ('', 'duplicate')))
    EXECUTE FUNCTION copy_mentions();
CREATE TRIGGER mentions_removed BEFORE DELETE ON files FOR EACH ROW
    WHEN (OLD.people <> '[]') EXECUTE FUNCTION copy_mentions();

-- +goose StatementBegin
CREATE FUNCTION note_changed_person() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_mentions SELECT id, NULL FROM collections WHERE id IN (OLD.collection_id, NEW.collection_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER person_changed AFTER INSERT OR UPDATE OR DELETE ON people
    FOR EACH ROW EXECUTE FUNCTION note_changed_person();
CREATE TRIGGER person_changed AFTER INSERT OR DELETE ON portraits
    FOR EACH ROW EXECUTE FUNCTION note_changed_person();

-- Wikidata ids that have been merged into another.
CREATE TABLE merges (
    collection_id bigint NOT NULL,
    former        text NOT NULL,
    identity      text NOT NULL,
    PRIMARY KEY (collection_id, former),
    FOREIGN KEY (collection_id, identity) REFERENCES people ON DELETE CASCADE
);
CREATE INDEX ON merges (collection_id, identity);

-- Whom a sample's caption named when it was frozen, and which revision of the file that was. For earlier versions the
-- file's present people are the best that is known.
ALTER TABLE members ADD COLUMN named text[] NOT NULL DEFAULT '{}', ADD COLUMN revision text NOT NULL DEFAULT '';
UPDATE members m SET named = f.named FROM files f WHERE f.id = m.file_id;

-- The kept files that a version does not have, why not, and the split that they would otherwise be in.
CREATE TABLE left_out (
    version_id bigint NOT NULL REFERENCES versions ON DELETE CASCADE,
    file_id    bigint NOT NULL REFERENCES files ON DELETE CASCADE,
    reason     text NOT NULL,
    split      text NOT NULL,
    PRIMARY KEY (version_id, file_id)
);
CREATE INDEX ON left_out (file_id);

-- Keyed hashes that keep out people who were never mined, by the hash of the request. These alone can be lifted.
CREATE TABLE blocked (
    request bytea NOT NULL,
    digest  bytea NOT NULL,
    PRIMARY KEY (request, digest)
);

-- Keyed hashes of the files that a source offered and that were held back, with the last pass that met each.
CREATE TABLE held_back (
    source_id bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
    digest    bytea NOT NULL,
    pass      integer NOT NULL,
    PRIMARY KEY (source_id, digest)
);
