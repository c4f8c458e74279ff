-- +goose Up

-- A proposed claim is a reviewer's own. Any other was a face link when it was first judged.
ALTER TABLE claims ADD COLUMN proposed boolean NOT NULL DEFAULT false;
-- A claim keeps its photo's signature, so that it can pass to a copy that replaces the photo.
ALTER TABLE claims ADD COLUMN signature bytea, ADD COLUMN width integer, ADD COLUMN height integer;
CREATE INDEX ON verdicts (reviewer, claim_id);

-- Who is looking at the question about one of a file's people, and who has skipped it.
CREATE TABLE assignments (
    file_id    bigint NOT NULL REFERENCES files ON DELETE CASCADE,
    person     integer NOT NULL,
    reviewer   text NOT NULL,
    skipped    boolean NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (file_id, person, reviewer)
);
CREATE INDEX ON assignments (reviewer) WHERE NOT skipped;

-- Text as it is searched: in lower case, without accents, and with spaces for underscores. Under the C locale lower()
-- knows only ASCII, so other letters are listed.
CREATE FUNCTION search_form(original text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN
    replace(lower(CASE WHEN octet_length(original) = length(original) THEN original ELSE translate(
        regexp_replace(normalize(original, NFKD), '[\u0300-\u036f]', '', 'g'),
        'ŁłØøĐđıÆŒÐÞΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣςΤΥΦΧΨΩАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯЄІ',
        'llooddiæœðþαβγδεζηθικλμνξοπρσστυφχψωабвгдежзиклмнопрстуфхцчшщъыьэюяєі') END), '_', ' ');

CREATE FUNCTION search_pattern(word text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN
    '%' || replace(replace(search_form(word), '\', '\\'), '%', '\%') || '%';

ALTER TABLE people ADD COLUMN search_name text GENERATED ALWAYS AS (search_form(name)) STORED;

-- What the site filters on, for each file that is kept, dropped or failed. A search reads every row, and these rows are
-- a tenth the size of the files'.
CREATE TABLE file_index (
    file_id       bigint PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    collection_id bigint NOT NULL,
    outcome       text NOT NULL, -- 'kept', 'failed', or the reason for dropping it
    least_sure    real,          -- the lowest probability of its links, or null without any
    contradicted  boolean NOT NULL,
    whys          text[] NOT NULL,
    named         text[] NOT NULL,
    linked        text[] NOT NULL,
    image         text NOT NULL,
    words         text NOT NULL
);

CREATE FUNCTION index_row(f files) RETURNS SETOF file_index LANGUAGE sql IMMUTABLE AS $$
    SELECT f.id, f.collection_id,
        CASE WHEN f.dropped <> '' THEN f.dropped WHEN f.failure <> '' THEN 'failed' ELSE 'kept' END,
        (SELECT min(coalesce((link ->> 'probability')::real, 0)) FROM jsonb_array_elements(f.links) link),
        f.links @> '[{"contradicted": true}]',
        CASE WHEN f.dropped <> '' OR f.failure <> '' THEN '{}'
            WHEN f.why = '{}' AND cardinality(f.named) > f.link_count THEN '{not_linked_yet}'
            ELSE array_remove(f.why, '') END,
        f.named,
        ARRAY(SELECT coalesce(link ->> 'identity', f.named[(link ->> 'person')::integer + 1])
            FROM jsonb_array_elements(f.links) link),
        f.image,
        search_form(concat_ws(' ', f.name, coalesce(nullif(f.text, ''), left(f.description, 1000)), (
            SELECT string_agg(person ->> 'name', ' ') FROM jsonb_array_elements(f.people) person
            WHERE strpos(f.text, person ->> 'name') = 0)))
    WHERE f.dropped <> '' OR f.failure <> '' OR f.stage = 'annotated'
$$;

INSERT INTO file_index SELECT indexed.* FROM files f, index_row(f) indexed ORDER BY f.id;
CREATE INDEX ON file_index (collection_id, outcome, file_id);
CREATE INDEX ON file_index (collection_id, file_id) WHERE contradicted;
CREATE INDEX ON file_index USING hash (image) WHERE image <> '';

-- +goose StatementBegin
CREATE FUNCTION index_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM file_index WHERE file_id = OLD.id;
    INSERT INTO file_index SELECT * FROM index_row(NEW);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER index_added AFTER INSERT ON files FOR EACH ROW
    WHEN (NEW.dropped <> '' OR NEW.failure <> '' OR NEW.stage = 'annotated') EXECUTE FUNCTION index_file();
CREATE TRIGGER index_changed AFTER UPDATE ON files FOR EACH ROW
    WHEN ((OLD.dropped <> '' OR OLD.failure <> '' OR OLD.stage = 'annotated'
            OR NEW.dropped <> '' OR NEW.failure <> '' OR NEW.stage = 'annotated')
        AND (OLD.stage, OLD.dropped, OLD.failure, OLD.name, OLD.description, OLD.people, OLD.links, OLD.why, OLD.image)
        <> (NEW.stage, NEW.dropped, NEW.failure, NEW.name, NEW.description, NEW.people, NEW.links, NEW.why, NEW.image))
    EXECUTE FUNCTION index_file();
