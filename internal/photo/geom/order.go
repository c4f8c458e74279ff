package geom

import (
	"cmp"
	"slices"
)

// Order lists the indexes of boxes by a key, the least first. Ties keep their order.
func Order(boxes []Box, key func(Box) float64) []int {
	order := make([]int, len(boxes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(boxes[a]), key(boxes[b])) })
	return order
}
