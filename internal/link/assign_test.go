package link

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// leastCost tries every matching of the given size.
func leastCost(costs [][]float64, size int, taken uint) float64 {
	if size == 0 {
		return 0
	}
	if len(costs) < size {
		return math.Inf(1)
	}
	best := leastCost(costs[1:], size, taken)
	for column, cost := range costs[0] {
		if taken&(1<<column) == 0 {
			best = min(best, cost+leastCost(costs[1:], size-1, taken|1<<column))
		}
	}
	return best
}

func TestCheapestEqualsBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		rows, columns := random.IntN(6), random.IntN(6)
		costs := make([][]float64, rows)
		for row := range costs {
			for range columns {
				costs[row] = append(costs[row], float64(random.IntN(12)-4))
			}
		}
		total, used := 0.0, map[int]bool{}
		for row, column := range Assign(rows, columns, func(r, c int) float64 { return costs[r][c] }) {
			if column != Unassigned {
				total, used[column] = total+costs[row][column], true
			}
		}
		require.Len(t, used, min(rows, columns))
		require.InDelta(t, leastCost(costs, min(rows, columns), 0), total, 1e-9, costs)
	}
}
