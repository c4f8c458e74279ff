package hub

// The files that waldo reads from a model's repository.
const (
	Weights    = "model.safetensors"
	Vocabulary = "vocab.txt"
	Tokenizer  = "tokenizer.json"
)

const casedVocabulary = "eeaa9875b23b04b4c54ef759d03db9d1ba1554838f8fb26c5d96fa551df93d02"

// The models that waldo uses.
var (
	Detector = Model{"facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", map[string]string{
		Weights: "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
	}}
	NameTagger = Model{"dslim/bert-base-NER", "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc", map[string]string{
		Weights:    "b04492186cfb45a64908487a17a9f8d6ddec3a403ef39db5bca688f0fa702a34",
		Vocabulary: casedVocabulary,
	}}
	SigLIP = Model{"google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", map[string]string{
		Weights:   "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
		Tokenizer: "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
	}}
	BERT = Model{"google-bert/bert-base-cased", "cd5ef92a9fb2f889e972770a36d4ed042daf221e", map[string]string{
		Weights:    "1d8bdcee6021e2c25f0325e84889b61c2eb26b843eef5659c247af138d64f050",
		Vocabulary: casedVocabulary,
	}}
)
