-- +goose Up

-- Where a source was before it moved. Its forgotten files are known by those origins too.
ALTER TABLE sources ADD former_origins text[] NOT NULL DEFAULT '{}';

-- Whether a mine has listed its source to the end, or to its limit. The collection then remembers its seeds.
ALTER TABLE mines ADD listed boolean NOT NULL DEFAULT false;
UPDATE mines m SET listed = true FROM sources s
WHERE s.id = source_id AND begun_at IS NOT NULL
    AND (s.finished OR begun_at < (SELECT max(begun_at) FROM mines WHERE source_id = s.id));

-- What a source keeps of reading a file's description, so that it need not read an unchanged photo or shard again.
ALTER TABLE files ADD reading jsonb NOT NULL DEFAULT '{}';
CREATE INDEX files_by_reading ON files (source_id, (reading ->> 'Version')) WHERE reading ->> 'Version' IS NOT NULL;
