-- +goose Up

-- What `waldo run` asks of the training that follows its mine. Its workflow holds only the id.
CREATE TABLE run_requests (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    name          text NOT NULL,
    request       jsonb NOT NULL
);

-- These times show whether a version is out of date. They are null where an earlier waldo did not record them.
ALTER TABLE versions ADD rebuilt_at timestamptz; -- when a build last found nothing to change
ALTER TABLE mines ADD ended_at timestamptz;
ALTER TABLE verdicts ADD given_at timestamptz;
ALTER TABLE verdicts ALTER given_at SET DEFAULT now();
