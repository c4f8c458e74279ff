package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"waldo/internal/link"
)

const (
	// The shares of decoys that may pass the cut, and that may become a reference. The aim is that under 1% are
	// linked, and other photos than those of the fit let somewhat more through.
	decoyShare     = 0.006
	sureDecoyShare = 0.003
	// A few hundred names cannot bear large weights on anything but similarity.
	ridge = 20.0
)

// fit makes a calibration from sets of photos. The space must come from other faces than theirs, or their decoys
// would seem easier to turn away than new ones are.
func fit(model link.Model, space link.Space, sets ...photoSet) (*link.Calibration, error) {
	// No face reaches a similarity of one, so the first pass has no exemplars.
	c := &link.Calibration{Model: model, Space: space, Sure: 1}
	similarity := func(p link.Pair) float64 { return p.Evidence[link.Similarity] }
	c.Sure = round(decoyQuantile(examples(c, sets), sureDecoyShare, similarity))
	all := examples(c, sets)
	weights, err := fitWeights(all)
	if err != nil {
		return nil, err
	}
	c.Weights = weights
	logOdds := decoyQuantile(all, decoyShare, func(p link.Pair) float64 { return weights.LogOdds(p.Evidence) })
	c.Cut = round(1 / (1 + math.Exp(-logOdds)))
	return c, nil
}

// An example is a name in a trial, with its likeliest face if it has one.
type example struct {
	role role
	pair *link.Pair
}

func examples(c *link.Calibration, sets []photoSet) []example {
	var all []example
	for _, set := range sets {
		for linker, t := range trials(c, set) {
			first := len(all)
			for _, r := range t.roles {
				all = append(all, example{role: r})
			}
			for _, pair := range linker.Pairs(t.Photo) {
				all[first+pair.Person].pair = &pair
			}
		}
	}
	return all
}

// decoyQuantile is the score that a share of the decoys reach, with the default margin. Only a handful of faces decide
// so high a quantile, so it is read from an exponential curve that is fitted to a longer tail.
func decoyQuantile(examples []example, share float64, score func(link.Pair) float64) float64 {
	const tailShare = 0.03
	var scores []float64
	for _, e := range examples {
		if e.role == decoy && e.pair != nil && e.pair.Margin >= link.Defaults.Margin {
			scores = append(scores, score(*e.pair))
		} else if e.role == decoy {
			scores = append(scores, math.Inf(-1))
		}
	}
	slices.Sort(scores)
	tail := scores[int((1-tailShare)*float64(len(scores))):]
	meanExcess := stat.Mean(tail, nil) - tail[0]
	return tail[0] + meanExcess*math.Log(tailShare/share)
}

func round(value float64) float64 { return math.Round(1e3*value) / 1e3 }

// fitWeights is a logistic regression with a floor. The sets say who is pictured but not where, and a pictured person
// whose face is hidden gets a stranger's face, just as a decoy does. So the odds that a name is pictured are
// right + hidden, where log(right) is linear in the evidence and hidden is a constant; and the odds that its face is
// the right one are right / (1 + hidden).
func fitWeights(examples []example) (link.Evidence, error) {
	var rows []link.Evidence
	var isPictured []float64
	for _, e := range examples {
		if e.pair != nil && e.role != unknown {
			rows, isPictured = append(rows, e.pair.Evidence), append(isPictured, count(e.role == pictured))
		}
	}
	means, spreads := standardise(rows)

	// The parameters are the weights, and then the logarithm of hidden.
	const last = len(link.Evidence{})
	loss := func(gradient, parameters []float64) (sum float64) {
		weights, hidden := link.Evidence(parameters[:last]), math.Exp(parameters[last])
		clear(gradient)
		for i, row := range rows {
			right := math.Exp(weights.LogOdds(row))
			odds := right + hidden
			sum += (math.Log1p(odds) - isPictured[i]*math.Log(odds)) / rounds
			miss := (odds/(1+odds) - isPictured[i]) / odds / rounds
			gradient[last] += miss * hidden
			for j, value := range row {
				gradient[j] += miss * right * value
			}
		}
		for j := link.Similarity + 1; j < last; j++ {
			sum += ridge * weights[j] * weights[j] / 2
			gradient[j] += ridge * weights[j]
		}
		return sum
	}
	best, err := optimize.Minimize(optimize.Problem{
		Func: func(parameters []float64) float64 { return loss(make([]float64, len(parameters)), parameters) },
		Grad: func(gradient, parameters []float64) { loss(gradient, parameters) },
	}, []float64{link.Constant: -4, link.Similarity: 2, last: -2}, &optimize.Settings{GradientThreshold: 1e-4}, nil)
	if err != nil {
		return link.Evidence{}, err
	}

	weights, logHidden := link.Evidence(best.X[:last]), best.X[last]
	weights[link.Constant] -= math.Log1p(math.Exp(logHidden))
	for j := link.Similarity; j < len(weights); j++ {
		weights[j] /= spreads[j]
		weights[link.Constant] -= weights[j] * means[j]
	}
	for j, weight := range weights {
		weights[j] = round(weight)
	}
	return weights, nil
}

// standardise gives each part of the evidence but the constant a mean of zero and a spread of one.
func standardise(rows []link.Evidence) (means, spreads link.Evidence) {
	for j := link.Similarity; j < len(means); j++ {
		column := make([]float64, len(rows))
		for i, row := range rows {
			column[i] = row[j]
		}
		means[j], spreads[j] = stat.MeanStdDev(column, nil)
		for i := range rows {
			rows[i][j] = (rows[i][j] - means[j]) / spreads[j]
		}
	}
	return means, spreads
}
