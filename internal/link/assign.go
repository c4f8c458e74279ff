package link

import (
	"math"
	"slices"
)

// Unassigned marks a row that gets no column.
const Unassigned = -1

// Assign gives each row its own column so that the total cost is least. Where rows outnumber columns, the rest get
// Unassigned. Costs must be finite.
func Assign(rows, columns int, cost func(row, column int) float64) []int {
	if rows > columns {
		return owners(columns, rows, func(column, row int) float64 { return cost(row, column) })
	}
	columnOf := make([]int, rows)
	for column, row := range owners(rows, columns, cost) {
		if row != Unassigned {
			columnOf[row] = column
		}
	}
	return columnOf
}

// owners is the Hungarian method by shortest augmenting paths, for rows ≤ columns. It returns each column's row.
func owners(rows, columns int, cost func(row, column int) float64) []int {
	// Each search starts from an extra column that holds the row being placed.
	start := columns
	owner := slices.Repeat([]int{Unassigned}, columns+1)
	rowPrice, columnPrice := make([]float64, rows), make([]float64, columns+1)
	for row := range rows {
		owner[start] = row
		slack := slices.Repeat([]float64{math.Inf(1)}, columns+1)
		from, reached := make([]int, columns+1), make([]bool, columns+1)
		at := start
		for owner[at] != Unassigned {
			reached[at] = true
			next := Unassigned
			for c := range columns {
				if reached[c] {
					continue
				}
				if reduced := cost(owner[at], c) - rowPrice[owner[at]] - columnPrice[c]; reduced < slack[c] {
					slack[c], from[c] = reduced, at
				}
				if next == Unassigned || slack[c] < slack[next] {
					next = c
				}
			}
			step := slack[next]
			for c := range reached {
				if reached[c] {
					rowPrice[owner[c]] += step
					columnPrice[c] -= step
				} else {
					slack[c] -= step
				}
			}
			at = next
		}
		for ; at != start; at = from[at] {
			owner[at] = owner[from[at]]
		}
	}
	return owner[:columns]
}
