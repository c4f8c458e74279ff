package identity

// disjointSets is a union-find structure. The zero value is ready to use, and has each item alone in its set.
type disjointSets[T comparable] struct{ parent map[T]T }

func (s *disjointSets[T]) root(item T) T {
	for {
		parent, joined := s.parent[item]
		if !joined || parent == item {
			return item
		}
		s.parent[item] = s.parent[parent]
		item = parent
	}
}

func (s *disjointSets[T]) join(a, b T) {
	if s.parent == nil {
		s.parent = map[T]T{}
	}
	a, b = s.root(a), s.root(b)
	s.parent[a], s.parent[b] = a, a
}

func (s *disjointSets[T]) has(item T) bool {
	_, joined := s.parent[item]
	return joined
}

// all gives the sets of the items that were ever joined, in no order.
func (s *disjointSets[T]) all() map[T][]T {
	sets := map[T][]T{}
	for item := range s.parent {
		root := s.root(item)
		sets[root] = append(sets[root], item)
	}
	return sets
}
