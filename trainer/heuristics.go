package trainer

import (
	"cmp"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

func leftEdge(b geom.Box) float64  { return b.X1 }
func smallness(b geom.Box) float64 { return -b.Area() }

// inMentionOrder gives boxes to people in order of first mention.
func inMentionOrder(s *dataset.Sample, boxes []int) []int {
	boxOf := slices.Repeat([]int{link.Unassigned}, len(s.People))
	for position, person := range s.MentionOrder()[:min(len(s.People), len(boxes))] {
		boxOf[person] = boxes[position]
	}
	return boxOf
}

func bigToSmall(s *dataset.Sample) []int     { return inMentionOrder(s, geom.Order(s.Boxes, smallness)) }
func leftToRightAll(s *dataset.Sample) []int { return inMentionOrder(s, geom.Order(s.Boxes, leftEdge)) }

func leftToRightLargest(s *dataset.Sample) []int {
	largest := geom.Order(s.Boxes, smallness)[:min(len(s.People), len(s.Boxes))]
	slices.SortStableFunc(largest, func(a, b int) int { return cmp.Compare(s.Boxes[a].X1, s.Boxes[b].X1) })
	return inMentionOrder(s, largest)
}
