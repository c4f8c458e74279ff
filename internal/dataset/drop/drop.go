// Package drop names the reasons for which a file leaves the pipeline.
package drop

// A Reason is a verdict on a file. The empty Reason keeps it.
type Reason string

// The reasons, in the order that a file meets them.
const (
	Deleted        Reason = "deleted"
	Forgotten      Reason = "forgotten"
	NotPhoto       Reason = "not_a_photo"
	Licence        Reason = "licence"
	DeletionTag    Reason = "deletion_tag"
	Cropped        Reason = "cropped"
	Before1990     Reason = "before_1990"
	EmptyCaption   Reason = "empty_caption"
	LongCaption    Reason = "caption_too_long"
	NotEnglish     Reason = "not_english"
	NoNames        Reason = "no_names"
	Insubstantial  Reason = "insubstantial"
	MissingImage   Reason = "missing_image"
	ForbiddenPath  Reason = "forbidden_location"
	OptedOut       Reason = "opted_out"
	OversizedImage Reason = "oversized_image"
	BrokenImage    Reason = "unreadable_image"
	NoPeople       Reason = "no_people"
	Duplicate      Reason = "duplicate"
)

// The reasons that only portraits are given.
const (
	NoMainFace Reason = "no_main_face"
	// FailedPortrait is no verdict: the next mine tries the portrait again.
	FailedPortrait Reason = "failed"
)

// An Explanation says which stage gives a reason, and what it means.
type Explanation struct {
	Reason  Reason
	Stage   string
	Meaning string
}

// Explanations lists every reason, in pipeline order.
var Explanations = []Explanation{
	{Deleted, "metadata", "the source no longer has it"},
	{Forgotten, "metadata", "it now names someone forgotten; `waldo forget --file` takes it out of versions"},
	{NotPhoto, "metadata", "a drawing, video, sound or document"},
	{Licence, "metadata", "no recognised free licence"},
	{DeletionTag, "metadata", "tagged for deletion"},
	{Cropped, "metadata", "a crop of another photo"},
	{Before1990, "metadata", "taken before 1990"},
	{EmptyCaption, "captions", "no caption is left after cleaning"},
	{LongCaption, "captions", "the caption is over 10,000 characters"},
	{NotEnglish, "captions", "the caption is not in English"},
	{NoNames, "captions", "the caption names nobody"},
	{Insubstantial, "captions", "the caption has only names and stop words"},
	{MissingImage, "download", "the image is not there"},
	{ForbiddenPath, "download", "the image is outside the folder or the allowed hosts"},
	{OptedOut, "download", "the host asks crawlers to leave the image alone"},
	{OversizedImage, "download", "the image is over 100 MiB or 150 megapixels"},
	{BrokenImage, "photos", "the image is truncated, corrupt or of another format"},
	{NoPeople, "photos", "nobody was detected"},
	{Duplicate, "duplicates", "another file shows the same photo"},
}

// MarshalJSON writes the empty Reason as null.
func (r Reason) MarshalJSON() ([]byte, error) {
	if r == "" {
		return []byte("null"), nil
	}
	return []byte(`"` + r + `"`), nil
}
