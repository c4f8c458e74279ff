package export

import (
	"slices"

	"waldo/internal/dataset"
)

// annotations are a sample's fields as the one-record formats have them. WebDataset, Parquet, COCO and Croissant
// all follow these structs, so a new field needs only its line here and in annotate. The authors' layout has every
// field of [dataset.Sidecar].
type annotations struct {
	ID      string   `json:"id" parquet:"id"`
	Caption string   `json:"caption" parquet:"caption"`
	People  []person `json:"people" parquet:"people,list"`
	Boxes   []box    `json:"boxes" parquet:"boxes,list"`
	Unlike  []string `json:"unlike" parquet:"unlike,list"`
	Subsets []string `json:"subsets" parquet:"subsets,list"`
	License string   `json:"license" parquet:"license"`
	Artist  string   `json:"artist" parquet:"artist"`
	PageURL string   `json:"commons_url" parquet:"commons_url"`
}

type person struct {
	Mentions    []mention `json:"mentions" parquet:"mentions,list"`
	Box         *int32    `json:"box" parquet:"box,optional"`
	Absent      bool      `json:"absent" parquet:"absent"` // false with no box is unknown
	ByReviewers bool      `json:"by_reviewers" parquet:"by_reviewers"`
	Probability *float64  `json:"probability" parquet:"probability,optional"`
}

type mention struct {
	Start int32 `json:"start" parquet:"start"`
	End   int32 `json:"end" parquet:"end"`
}

type box struct {
	Corners    []float64 `json:"bbox" parquet:"bbox,list"`
	Score      float64   `json:"score" parquet:"score"`
	FaceArea   *float64  `json:"face_area" parquet:"face_area,optional"`
	Sharpness  *float32  `json:"face_sharpness" parquet:"face_sharpness,optional"`
	Background bool      `json:"background" parquet:"background"`
}

func annotate(s *dataset.Sample) annotations {
	a := annotations{
		ID:      s.ID,
		Caption: s.Caption,
		People:  []person{},
		Boxes:   []box{},
		Unlike:  append([]string{}, s.Unlike...),
		Subsets: s.Subsets(),
		License: s.Attribution.License,
		Artist:  s.Attribution.Artist,
		PageURL: s.Attribution.PageURL,
	}
	for i, spans := range s.People {
		p := person{Absent: slices.Contains(s.Absent, i), ByReviewers: slices.Contains(s.ByReviewers, i)}
		for _, span := range spans {
			p.Mentions = append(p.Mentions, mention{int32(span[0]), int32(span[1])})
		}
		if linked, ok := s.Links[i]; ok {
			p.Box = new(int32(linked))
		}
		if probability, ok := s.Probabilities[i]; ok {
			p.Probability = &probability
		}
		a.People = append(a.People, p)
	}
	for i, b := range s.Boxes {
		described := box{
			Corners:    []float64{b.X1, b.Y1, b.X2, b.Y2},
			Score:      b.Score,
			Background: slices.Contains(s.Background, i),
		}
		if face := s.Face(i); face != nil {
			described.FaceArea, described.Sharpness = new(face.Box.Area()), &face.Sharpness
		}
		a.Boxes = append(a.Boxes, described)
	}
	return a
}
