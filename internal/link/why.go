package link

// Why says why a person in a caption has no link. It is empty for one who has.
type Why string

// The reasons.
const (
	NoPortrait       Why = "no_portrait"
	UnusablePortrait Why = "unusable_portrait"
	NoFaceFound      Why = "no_face_found"
	NoFaceNearEnough Why = "no_face_near_enough"
	TooAlike         Why = "two_faces_too_alike"
	Rejected         Why = "rejected_by_reviewer"
	NotLinkedYet     Why = "not_linked_yet"
	FileDropped      Why = "file_dropped"
)

// Whys lists the reasons that a kept file can be searched for.
var Whys = []Why{NoPortrait, UnusablePortrait, NoFaceFound, NoFaceNearEnough, TooAlike, Rejected, NotLinkedYet}

var meanings = map[Why]string{
	NoPortrait:       "there is no portrait of the person",
	UnusablePortrait: "the person's portrait could not be used",
	NoFaceFound:      "no face was found in the photo",
	NoFaceNearEnough: "no face is near enough to the portrait",
	TooAlike:         "two faces, or two portraits, are too alike to choose between",
	Rejected:         "a reviewer rejected the link",
	NotLinkedYet:     "the photo has not been linked yet",
	FileDropped:      "the file was dropped",
}

// Meaning is the reason in words.
func (w Why) Meaning() string { return meanings[w] }
