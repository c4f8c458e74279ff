package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"waldo/internal/curate/annotate"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

// facesFlag is a face model, or empty for auto.
type facesFlag link.Model

func (f *facesFlag) add(flags *pflag.FlagSet) {
	flags.Var(f, "faces", "the face model: facenet, dlib, or auto for the collection's own or else the best at hand")
}

func (*facesFlag) Type() string { return "string" }

func (f *facesFlag) String() string {
	if *f == "" {
		return "auto"
	}
	return string(*f)
}

func (f *facesFlag) Set(value string) error {
	switch model := link.Model(value); model {
	case link.FaceNet, link.Dlib:
		*f = facesFlag(model)
	case "auto":
		*f = ""
	default:
		return fmt.Errorf("%q is not one of auto, facenet, dlib", value)
	}
	return nil
}

// checkFaceModel refuses a FaceNet that cannot be had before the collection's faces are given up for it. Only a command
// that is its own worker can tell.
func (a *app) checkFaceModel(ctx context.Context, asked facesFlag) error {
	if link.Model(asked) != link.FaceNet || a.servers.Lasting() {
		return nil
	}
	if err := a.models.CheckFaceNet(ctx); err != nil {
		return fmt.Errorf("--faces facenet: %w", err)
	}
	return nil
}

// watchFaceModel gives a function that tells the user if a worker in another process has since fallen back to dlib.
func (a *app) watchFaceModel(ctx context.Context, rows *catalog.Catalog, collection int64) (tell func()) {
	before, unknown := rows.FaceModel(ctx, collection)
	return func() {
		after, _ := rows.FaceModel(ctx, collection)
		if unknown == nil && before == "" && after == link.Dlib && a.servers.Lasting() {
			fmt.Fprintln(os.Stderr, annotate.FallbackNotice+".")
		}
	}
}

// linkStatus says how a collection's names were linked, and why the rest were not.
type linkStatus struct {
	FaceModel link.Model       `json:"faces"`
	Unlinked  catalog.Unlinked `json:"unlinked"`
}

func readLinkStatus(ctx context.Context, rows *catalog.Catalog, collection int64) (status linkStatus, err error) {
	status.FaceModel, err = rows.FaceModel(ctx, collection)
	if err != nil {
		return status, err
	}
	status.Unlinked, err = rows.Unlinked(ctx, collection)
	return status, err
}

func (s linkStatus) printTo(w io.Writer) {
	if s.FaceModel != "" {
		fmt.Fprintln(w, "Face model:", s.FaceModel)
	}
	if len(s.Unlinked.Why) > 0 {
		fmt.Fprintln(w, "Names with no link:")
	}
	for _, why := range link.Whys {
		if count := s.Unlinked.Why[why]; count > 0 {
			fmt.Fprintf(w, "  %6d  %s: %s\n", count, why, why.Meaning())
		}
	}
	var wanted []string
	for _, person := range s.Unlinked.WantedPortraits {
		wanted = append(wanted, fmt.Sprintf("%s (up to %d)", printable(person.Name), person.Photos))
	}
	if len(wanted) > 0 {
		fmt.Fprintln(w, "Portraits of these people would add the most links:", strings.Join(wanted, ", "))
	}
}
