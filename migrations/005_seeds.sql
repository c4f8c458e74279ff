-- +goose Up

-- Where each name, category or id that a crawl was given has led. A row outlives its pass, so that a seed stays with
-- its person when their category is renamed.
CREATE TABLE seeds (
    source_id     bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
    title         text NOT NULL,
    collection_id bigint NOT NULL,
    identity      text,                         -- null for a list of people
    note          text NOT NULL DEFAULT '',     -- what this pass has to tell the user of it
    skipped       boolean NOT NULL DEFAULT false,
    taken         integer NOT NULL DEFAULT 0,   -- the files of this pass that count towards its share of a limit
    PRIMARY KEY (source_id, title),
    FOREIGN KEY (collection_id, identity) REFERENCES people ON DELETE CASCADE
);
CREATE INDEX ON seeds (collection_id, identity);

-- The files that this pass has added to some seed's `taken`.
CREATE TABLE counted_files (file_id bigint PRIMARY KEY REFERENCES files ON DELETE CASCADE);

ALTER TABLE categories
    ADD seed      text,                       -- that led to it
    ADD turns     integer NOT NULL DEFAULT 0, -- how often it has been read
    ADD listed_to bigint NOT NULL DEFAULT 0,  -- the last page id taken from a page that a limit cut short
    ADD FOREIGN KEY (source_id, seed) REFERENCES seeds ON DELETE CASCADE;
CREATE INDEX ON categories (source_id, seed, state, (identity = ''), turns, id);

INSERT INTO seeds (source_id, title, collection_id, identity)
SELECT s.id, c.title, s.collection_id, c.identity
FROM sources s JOIN categories c ON c.source_id = s.id JOIN people USING (collection_id, identity)
WHERE c.depth = 0 AND c.title = ANY(s.seeds)
ON CONFLICT DO NOTHING;

-- A pass that is under way has not recorded which seed led to what, so all that it has found counts as one seed.
INSERT INTO counted_files
SELECT f.id FROM files f JOIN sources s ON s.id = f.source_id
WHERE f.pass = s.pass AND NOT s.finished AND cardinality(s.seeds) > 0;
INSERT INTO seeds (source_id, title, collection_id, taken)
SELECT id, '[all seeds]', collection_id, (SELECT count(*) FROM files WHERE source_id = s.id AND pass = s.pass)
FROM sources s WHERE NOT finished AND cardinality(seeds) > 0;
UPDATE categories SET seed = '[all seeds]'
WHERE state = 'open' AND source_id IN (SELECT source_id FROM seeds WHERE title = '[all seeds]');

-- A stray 404, an error page and a camera's unset clock used to give these verdicts. With no revision, the next
-- listing takes a crawled file for changed.
UPDATE files SET revision = ''
WHERE dropped IN ('missing_image', 'before_1990') AND image = ''
    AND source_id IN (SELECT source_id FROM mines WHERE spec ? 'site');
UPDATE portraits SET dropped = ''
WHERE dropped IN ('missing_image', 'unreadable_image') AND image = ''
    AND source_id IN (SELECT source_id FROM mines WHERE spec ? 'site');

-- HEIC, AVIF and a JPEG with no end marker used to be unreadable in any source, and a floating-point TIFF black.
UPDATE files SET revision = '', photo_version = ''
WHERE dropped = 'unreadable_image' OR dropped = 'no_people' AND name ~* '\.tiff?$';
