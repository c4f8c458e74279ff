-- +goose Up

-- Linking uses only a person's first few exemplars, in the order of their images. One that comes far after those changes
-- no link, so the person's photos, which may be thousands, need not be linked again. The count here is well above the
-- number that is used, since other transactions may be removing some of the earlier ones.
-- +goose StatementBegin
CREATE FUNCTION note_changed_exemplar() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed exemplars = coalesce(OLD, NEW);
BEGIN
    INSERT INTO changed_references
    SELECT id, hashtextextended(changed.identity, 0) FROM collections WHERE id = changed.collection_id AND NOT EXISTS (
        SELECT FROM exemplars
        WHERE collection_id = changed.collection_id AND identity = changed.identity AND image < changed.image OFFSET 31);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER reference_added_or_removed AFTER INSERT OR DELETE ON exemplars
    FOR EACH ROW EXECUTE FUNCTION note_changed_exemplar();
