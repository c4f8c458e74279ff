package catalog

import (
	"context"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
)

// A CaptionInput is a description that has yet to be read.
type CaptionInput struct {
	FileRef
	Candidates  []string
	Description string
	Artist      string
}

// ToCaption gives a batch's files whose descriptions await reading.
func (c *Catalog) ToCaption(ctx context.Context, mine Mine, batch Batch) ([]CaptionInput, error) {
	return waiting[CaptionInput](ctx, c, mine, batch, Described,
		`candidates, description, coalesce(attribution ->> 'artist', '') AS artist`)
}

// A CaptionResult is what was read from a description.
type CaptionResult struct {
	FileRef
	Dropped drop.Reason
	Text    string
	People  []caption.Person
	Verbs   []string
}

// SaveCaptions records captions, but for those that name someone forgotten.
func (c *Catalog) SaveCaptions(ctx context.Context, results []CaptionResult, version string) error {
	if err := c.holdBackCaptions(ctx, results); err != nil {
		return err
	}
	return saveAll(ctx, c, results, `
		UPDATE files SET stage = 'captioned', caption_version = $2, dropped = coalesce("Dropped", ''), text = "Text",
			people = coalesce("People", '[]'),
			named = ARRAY(SELECT jsonb_array_elements("People") ->> 'identity'),
			verbs = coalesce("Verbs", '{}'), links = '[]', absent = '{}', link_version = ''
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Dropped" text, "Text" text,
			"People" jsonb, "Verbs" text[])
		WHERE id = "ID" AND generation = "Generation" AND stage = 'described'`, version)
}
