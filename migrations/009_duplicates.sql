-- +goose Up

-- The annotated photos that could be kept, and what comparing them has found. A row is replaced when its photo changes,
-- so an id stands for one signature and size, and says nothing of a file once that has gone.
CREATE TABLE comparisons (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    file_id       bigint NOT NULL UNIQUE REFERENCES files ON DELETE CASCADE,
    collection_id bigint NOT NULL,
    width         integer NOT NULL,
    height        integer NOT NULL,
    signed        boolean NOT NULL, -- false while the file has no signature, or one of the first release
    sketch        bytea,            -- null until the photo has been compared
    compared      bigint[],         -- the rows that it was compared with
    original      bigint            -- the row that it is a copy of
);

-- The collections whose comparisons have come or gone since they were brought up to date. Rows are only added, so that
-- no writer waits for another.
CREATE TABLE changed_comparisons (collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE);

CREATE FUNCTION could_be_kept(stage stage, dropped text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN stage = 'annotated' AND dropped IN ('', 'duplicate');

CREATE FUNCTION is_usable(signature bytea) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(length(signature), 0) = 32 * 32;

INSERT INTO comparisons (file_id, collection_id, width, height, signed)
SELECT id, collection_id, width, height, is_usable(signature) FROM files WHERE could_be_kept(stage, dropped);
INSERT INTO changed_comparisons SELECT id FROM collections;
CREATE INDEX ON comparisons (collection_id, signed);
CREATE INDEX ON comparisons (collection_id) WHERE original IS NOT NULL;
CREATE INDEX ON changed_comparisons (collection_id);

-- +goose StatementBegin
CREATE FUNCTION replace_comparison() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM comparisons WHERE file_id = OLD.id;
    INSERT INTO comparisons (file_id, collection_id, width, height, signed)
    SELECT NEW.id, NEW.collection_id, NEW.width, NEW.height, is_usable(NEW.signature)
    WHERE could_be_kept(NEW.stage, NEW.dropped);
    INSERT INTO changed_comparisons
    SELECT id FROM collections WHERE id = coalesce(OLD.collection_id, NEW.collection_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER comparison_added AFTER INSERT ON files FOR EACH ROW
    WHEN (could_be_kept(NEW.stage, NEW.dropped)) EXECUTE FUNCTION replace_comparison();
CREATE TRIGGER comparison_changed AFTER UPDATE OF stage, dropped, signature, width, height ON files FOR EACH ROW
    WHEN (could_be_kept(OLD.stage, OLD.dropped) <> could_be_kept(NEW.stage, NEW.dropped)
        OR could_be_kept(NEW.stage, NEW.dropped)
            AND (OLD.signature, OLD.width, OLD.height) IS DISTINCT FROM (NEW.signature, NEW.width, NEW.height))
    EXECUTE FUNCTION replace_comparison();
CREATE TRIGGER comparison_removed AFTER DELETE ON files FOR EACH ROW
    WHEN (could_be_kept(OLD.stage, OLD.dropped)) EXECUTE FUNCTION replace_comparison();
