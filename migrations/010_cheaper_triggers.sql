-- +goose Up

-- Linking uses only a person's first few exemplars, in the order of their images. One that comes far after those
-- changes no link, so the person's photos, which may be thousands, need not be linked again. The count here is well
-- above the number that is used, since other transactions may be removing some of the earlier ones.
-- +goose StatementBegin
CREATE FUNCTION note_changed_exemplar() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed exemplars = coalesce(OLD, NEW);
BEGIN
    INSERT INTO changed_references
    SELECT id, hashtextextended(changed.identity, 0) FROM collections WHERE id = changed.collection_id AND NOT EXISTS (
        SELECT FROM exemplars
        WHERE collection_id = changed.collection_id AND identity = changed.identity AND image < changed.image
        OFFSET 31);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER reference_added_or_removed AFTER INSERT OR DELETE ON exemplars
    FOR EACH ROW EXECUTE FUNCTION note_changed_exemplar();

-- Connections plan each statement afresh, which takes these functions several times as long as running it. Their
-- statements only look rows up by key, so one plan serves for any size of table, provided that it uses the index.
ALTER FUNCTION copy_mentions SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION index_file SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION note_changed_file SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION note_changed_sighting SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION note_changed_exemplar SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION note_changed_reference SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION note_changed_person SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION replace_comparison SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
ALTER FUNCTION schedule_deletion SET plan_cache_mode = force_generic_plan SET enable_seqscan = off;
