package trainer

import (
	"context"
	"math"
	"slices"

	"waldo/internal/dataset"
)

// addPoint extends the curve. At a validation it also saves the model, if that is the best so far.
func (r *run) addPoint(ctx context.Context) error {
	const leastPoints = 20
	record := &r.linker.Record
	c := record.Config
	last := record.Step == c.Steps
	validating := last || record.Step%c.ValidateEvery == 0
	if !validating && record.Step%max(c.Steps/leastPoints, 1) != 0 {
		return nil
	}
	previous := 0
	if len(record.Curve) > 0 {
		previous = record.Curve[len(record.Curve)-1].Step
	}
	point := Point{Step: record.Step, Loss: record.LossSum / float64(record.Step-previous)}
	record.LossSum = 0
	if validating {
		if err := r.validate(ctx, &point); err != nil {
			return err
		}
	}
	// Without a validation split, the last is the best.
	best := last
	if point.Accuracy != nil {
		best = !slices.ContainsFunc(record.Curve, point.worseThan)
	}
	record.Curve = append(record.Curve, point)
	if !best {
		return nil
	}
	record.BestStep, record.Trust = record.Step, point.Trust
	return record.save(ctx, r.Checkpoints, ModelFile, r.linker.options, &r.linker.store)
}

// worseThan compares a point with an earlier one. It goes by the validation loss where there is one, since few links
// make accuracy a noisy guide.
func (p Point) worseThan(other Point) bool {
	// The loss swings by about this much while the rate is high, and later weights are the more settled.
	const noise = 0.02
	if p.ValidationLoss != nil && other.ValidationLoss != nil {
		return *p.ValidationLoss > *other.ValidationLoss+noise
	}
	return other.Accuracy != nil && *p.Accuracy < *other.Accuracy
}

func (r *run) validate(ctx context.Context, point *Point) error {
	if r.linker.correction != nil {
		return r.calibrate(ctx, point)
	}
	report, err := r.linker.evaluate(ctx, r.data, dataset.Validation)
	if report.Links > 0 {
		point.Accuracy = new(report.Methods[Model].Accuracy)
	}
	return err
}

// calibrate chooses how much of the correction to use: the share under which the validation links are likeliest.
// With few of those, the share stays near what the number of training links warrants. So a model that was trained on
// little data stays near the built-in one, and one that has learned its data by heart is not believed.
func (r *run) calibrate(ctx context.Context, point *Point) error {
	const (
		halfTrustedLinks = 300
		firmness         = 8 // the cost in log-likelihood of moving the share by 1
		leastChance      = 1e-3
	)
	trusts := []float64{0, 0.2, 0.4, 0.6, 0.8, 1}
	costs, right, links := make([]float64, len(trusts)), make([]float64, len(trusts)), 0.0
	for index := range r.data.shards(dataset.Validation) {
		inputs, err := r.data.linked(ctx, dataset.Validation, index)
		if err != nil {
			return err
		}
		evidence, err := r.linker.correct(inputs)
		if err != nil {
			return err
		}
		for i, in := range inputs {
			links += float64(len(in.Links))
			for t, trust := range trusts {
				p := newPrediction(evidence[i].Trusting(trust))
				best := p.Best()
				for person := range in.People {
					if box, linked := in.Links[person]; linked {
						costs[t] -= math.Log(max(p.Confidence(person, box), leastChance))
						right[t] += is(best[person] == box)
					}
				}
			}
		}
	}
	warranted := float64(r.data.links) / float64(r.data.links+halfTrustedLinks)
	warranted = max(warranted, r.linker.Record.InheritedTrust)
	penalised := make([]float64, len(trusts))
	for t, trust := range trusts {
		penalised[t] = costs[t] + firmness*(trust-warranted)*(trust-warranted)
	}
	chosen := slices.Index(penalised, slices.Min(penalised))
	point.Trust = trusts[chosen]
	if links > 0 {
		point.Accuracy, point.ValidationLoss = new(right[chosen]/links), new(costs[chosen]/links)
	}
	return nil
}
