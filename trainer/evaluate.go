package trainer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/model/hub"
	"waldo/trainer/builtin"
)

// The methods that a report compares.
const (
	Model              = "model"
	ModelBipartite     = "model_bipartite"
	Random             = "random"
	BigToSmall         = "big_to_small"
	LeftToRightAll     = "left_to_right_all"
	LeftToRightLargest = "left_to_right_largest"
)

// Methods lists the methods in the order of a table.
var Methods = []string{Model, ModelBipartite, builtin.Name, Random, BigToSmall, LeftToRightAll, LeftToRightLargest}

// A Score is the share of links that a method gets right, with its 95% Wilson interval.
type Score struct {
	Accuracy float64 `json:"accuracy"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// A Report compares the methods on a set of links, and on its subsets.
type Report struct {
	Links   int               `json:"links"`
	Methods map[string]Score  `json:"methods"`
	Subsets map[string]Report `json:"subsets,omitempty"`
	// Confident has, for the model and the built-in one, the answers that were given a chance of 90% or more.
	Confident map[string]Share `json:"confident,omitempty"`
	// Mistakes are the model's first few, all from the split's first shard.
	Mistakes []Mistake `json:"mistakes,omitempty"`
}

// Without takes methods out of the report and its subsets.
func (r Report) Without(methods ...string) Report {
	for _, method := range methods {
		delete(r.Methods, method)
		delete(r.Confident, method)
	}
	for _, subset := range r.Subsets {
		subset.Without(methods...)
	}
	return r
}

// A Share is how many of some answers were right.
type Share struct {
	Answers int `json:"answers"`
	Right   int `json:"right"`
}

// A Mistake is the wrong box that the model gave a person.
type Mistake struct {
	Sample string `json:"sample"`
	Person int    `json:"person"`
	Box    int    `json:"box"`
}

const mostMistakes = 24

// Evaluate scores the model on a split, beside the built-in model and the heuristics. For a model that was trained
// without images, the built-in model does without them too.
func (l *Linker) Evaluate(ctx context.Context, data Data, split string) (Report, error) {
	n := l.needs()
	n.described = l.Record.Config.uses(Visual)
	p, err := data.read(ctx, n, split)
	if err != nil {
		return Report{}, err
	}
	defer p.close()
	err = p.extract(ctx)
	if n.detector && (errors.Is(err, hub.ErrUnavailable) || errors.Is(err, hub.ErrOffline)) {
		slog.Warn("the built-in model is scored without appearance, since its weights are not at hand", "error", err)
		p.described = false
		err = p.extract(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	return l.evaluate(ctx, p, split)
}

func (l *Linker) evaluate(ctx context.Context, data *prepared, split string) (Report, error) {
	t := tally{}
	var mistakes []Mistake
	for index := range data.shards(split) {
		inputs, err := data.linked(ctx, split, index)
		if err != nil {
			return Report{}, err
		}
		predictions, err := l.Predict(inputs)
		if err != nil {
			return Report{}, err
		}
		for i, in := range inputs {
			p, untrained := predictions[i], newPrediction(in.evidence(builtin.Version))
			t.add(&in.Sample, map[string][]int{
				Model: p.Best(), ModelBipartite: p.Bipartite(), builtin.Name: untrained.Best(),
			})
			for person, box := range p.Best() {
				right, ok := in.Links[person]
				if ok && box != right && index == 0 && len(mistakes) < mostMistakes {
					mistakes = append(mistakes, Mistake{in.ID, person, box})
				}
				if ok {
					t.addConfidence(Model, p, person, box, right)
					t.addConfidence(builtin.Name, untrained, person, untrained.Best()[person], right)
				}
			}
		}
	}
	report := t.report()
	report.Mistakes = mistakes
	return report, nil
}

// Score evaluates the job's best model on each of the splits that has samples.
func (j Job) Score(ctx context.Context, splits ...string) (map[string]Report, error) {
	reports := map[string]Report{}
	splits = slices.DeleteFunc(splits, func(split string) bool {
		_, samples := j.Data.Source.Size(split)
		return samples == 0
	})
	if len(splits) == 0 {
		return reports, nil
	}
	linker, err := Open(ctx, j.Checkpoints, j.Hub)
	if err != nil {
		return nil, err
	}
	defer linker.Close()
	for _, split := range splits {
		reports[split], err = linker.Evaluate(ctx, j.Data, split)
		if err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// Answers are another model's choices: by sample id, the box of each person.
type Answers map[string]map[int]int

// Evaluate scores the answers beside the heuristics. A link with no answer is wrong.
func (a Answers) Evaluate(ctx context.Context, source dataset.Source, split string) (Report, error) {
	t, answered := tally{}, 0
	err := dataset.Each(ctx, source, split, func(sample *dataset.Sample) error {
		choices, ok := a[sample.ID]
		if ok {
			answered++
		}
		boxOf := make([]int, len(sample.People))
		for person := range boxOf {
			boxOf[person], ok = choices[person]
			if !ok {
				boxOf[person] = link.Unassigned
			}
		}
		t.add(sample, map[string][]int{Model: boxOf})
		return nil
	})
	if err == nil && answered == 0 {
		err = fmt.Errorf("none of the %d ids in the predictions is in the %s split", len(a), split)
	}
	return t.report(), err
}

// A tally counts right links by subset; the whole set is the subset "".
type tally map[string]*counts

type counts struct {
	links     int
	right     map[string]float64
	confident map[string]Share
}

func (t tally) add(s *dataset.Sample, choices map[string][]int) {
	choices[BigToSmall], choices[LeftToRightAll] = bigToSmall(s), leftToRightAll(s)
	choices[LeftToRightLargest] = leftToRightLargest(s)
	for person := range s.People {
		box, linked := s.Links[person]
		if !linked {
			continue
		}
		for _, subset := range subsets(s, person) {
			if t[subset] == nil {
				t[subset] = &counts{right: map[string]float64{}, confident: map[string]Share{}}
			}
			t[subset].links++
			t[subset].right[Random] += 1 / float64(len(s.Boxes))
			for method, boxOf := range choices {
				t[subset].right[method] += is(boxOf[person] == box)
			}
		}
	}
}

// addConfidence counts an answer to a link that has been added, if it is a confident one.
func (t tally) addConfidence(method string, p Prediction, person, box, right int) {
	if p.Confidence(person, box)*p.Pictured[person] >= 0.9 {
		share := t[""].confident[method]
		t[""].confident[method] = Share{share.Answers + 1, share.Right + int(is(box == right))}
	}
}

func subsets(s *dataset.Sample, person int) []string {
	capped := func(count int) string {
		if count >= 4 {
			return "4+"
		}
		return fmt.Sprint(count)
	}
	names := []string{"", fmt.Sprintf("names=%s boxes=%s", capped(len(s.People)), capped(len(s.Boxes)))}
	names = append(names, s.Subsets()...)
	if len(s.People[person]) > 1 {
		names = append(names, "mentioned_again")
	}
	if person < len(s.Occupations) {
		for _, occupation := range s.Occupations[person] {
			names = append(names, "occupation="+occupation)
		}
	}
	return names
}

func (t tally) report() Report {
	whole := Report{Methods: map[string]Score{}, Subsets: map[string]Report{}}
	for subset, c := range t {
		r := Report{Links: c.links, Methods: map[string]Score{}}
		for method, right := range c.right {
			r.Methods[method] = wilson(right, float64(c.links))
		}
		if subset == "" {
			whole.Links, whole.Methods, whole.Confident = r.Links, r.Methods, c.confident
		} else {
			whole.Subsets[subset] = r
		}
	}
	return whole
}

func wilson(right, total float64) Score {
	const z = 1.959964
	p := right / total
	centre := (p + z*z/(2*total)) / (1 + z*z/total)
	spread := z * math.Sqrt(p*(1-p)/total+z*z/(4*total*total)) / (1 + z*z/total)
	return Score{p, max(centre-spread, 0), min(centre+spread, 1)}
}
