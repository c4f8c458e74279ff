-- +goose Up

-- Empty until a worker or the user has chosen. Whatever was mined before there was a choice stays on dlib.
ALTER TABLE collections ADD COLUMN face_model text NOT NULL DEFAULT '';
UPDATE collections SET face_model = 'dlib' WHERE id IN (SELECT collection_id FROM sources);

-- 0.6 was the default threshold, and zero now stands for the default.
UPDATE mines SET spec = jsonb_set(spec, '{link,threshold}', '0') WHERE spec #> '{link,threshold}' = '0.6';

-- Portraits that are cropped tight or lie on their side can now be used.
UPDATE portraits SET face_version = '' WHERE dropped = 'no_main_face';

ALTER TABLE files
    -- What made the faces' embeddings; empty while they have none.
    ADD COLUMN face_version text NOT NULL DEFAULT 'dlib-resnet-v1 search=2',
    -- For each person, why they have no link; empty for one who has.
    ADD COLUMN why text[] NOT NULL DEFAULT '{}',
    -- Set when the file, or a reference of one of its people, has changed since it was linked.
    ADD COLUMN link_due boolean NOT NULL DEFAULT true;
ALTER TABLE files ALTER COLUMN face_version SET DEFAULT '';
CREATE INDEX files_to_link ON files (collection_id, id) WHERE link_due AND stage = 'annotated' AND dropped = '';

-- Everyone whose references a file's faces are compared with: those it names, and the candidates of its short names.
CREATE FUNCTION compared_with(people jsonb) RETURNS SETOF text LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_array_elements_text(
        jsonb_path_query_array(people, '$[*].identity') || jsonb_path_query_array(people, '$[*].candidates[*]'))
$$;
-- Identities are hashed where they could outlive a person who is forgotten.
CREATE FUNCTION compared_hashes(people jsonb) RETURNS bigint[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT hashtextextended(identity, 0) FROM compared_with(people) AS identity);
CREATE INDEX files_by_compared ON files USING gin (compared_hashes(people)) WHERE stage = 'annotated' AND dropped = '';

-- The faces that surely match a person's portraits, and serve as further references.
CREATE TABLE exemplars (
    file_id       bigint NOT NULL REFERENCES files ON DELETE CASCADE,
    box           integer NOT NULL,
    collection_id bigint NOT NULL,
    identity      text NOT NULL,
    image         text NOT NULL, -- the file's, which orders them in the same way whenever they were found
    PRIMARY KEY (file_id, box, identity)
);
CREATE INDEX ON exemplars (collection_id, identity, image);

-- The people whose references have changed since their files were last marked as due. Rows are only added, so that no
-- writer waits for another.
CREATE TABLE changed_references (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    identity_hash bigint NOT NULL
);
CREATE INDEX ON changed_references (collection_id);

-- +goose StatementBegin
CREATE FUNCTION note_changed_reference() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_references
    SELECT DISTINCT id, hashtextextended(identity, 0)
    FROM collections, unnest(ARRAY[OLD.identity, NEW.identity]) identity
    WHERE id = coalesce(OLD.collection_id, NEW.collection_id) AND identity IS NOT NULL;
    RETURN NULL;
END $$;

-- A sighting is the only face of a kept photo that names one person. It matters only if they have no usable portrait.
CREATE FUNCTION note_changed_sighting(file files) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(file.named) = 1 AND file.face_count = 1 AND file.stage = 'annotated' AND file.dropped = '' THEN
        INSERT INTO changed_references
        SELECT id, hashtextextended(file.named[1], 0) FROM collections WHERE id = file.collection_id AND NOT EXISTS (
            SELECT FROM portraits
            WHERE collection_id = file.collection_id AND identity = file.named[1] AND embedding IS NOT NULL);
    END IF;
END $$;

CREATE FUNCTION note_changed_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM note_changed_sighting(OLD);
    IF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;
    PERFORM note_changed_sighting(NEW);
    DELETE FROM exemplars WHERE file_id = OLD.id;
    NEW.link_due = true;
    NEW.why = '{}';
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER reference_added_or_removed AFTER INSERT OR DELETE ON exemplars
    FOR EACH ROW EXECUTE FUNCTION note_changed_reference();
CREATE TRIGGER reference_added_or_removed AFTER INSERT OR DELETE ON portraits
    FOR EACH ROW EXECUTE FUNCTION note_changed_reference();
CREATE TRIGGER reference_changed AFTER UPDATE ON portraits FOR EACH ROW
    WHEN ((OLD.identity, OLD.image, OLD.face_version, OLD.embedding)
        IS DISTINCT FROM (NEW.identity, NEW.image, NEW.face_version, NEW.embedding))
    EXECUTE FUNCTION note_changed_reference();
CREATE TRIGGER link_input_changed BEFORE UPDATE ON files FOR EACH ROW
    WHEN ('annotated' IN (OLD.stage, NEW.stage) AND (
        (OLD.stage, OLD.dropped, OLD.face_version, OLD.people) <> (NEW.stage, NEW.dropped, NEW.face_version, NEW.people)
        OR NOT OLD.link_due AND (OLD.links, OLD.link_version) <> (NEW.links, NEW.link_version)))
    EXECUTE FUNCTION note_changed_file();
CREATE TRIGGER link_input_removed BEFORE DELETE ON files FOR EACH ROW
    WHEN (OLD.face_count = 1) EXECUTE FUNCTION note_changed_file();

-- How often a worker has begun on an image and not come back.
CREATE TABLE unfinished_attempts (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    image_hash    bigint NOT NULL,
    count         integer NOT NULL,
    PRIMARY KEY (collection_id, image_hash)
);
