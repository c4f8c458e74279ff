// Package doctor checks the machine, the weights, the servers and what they hold.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"waldo/internal/curate"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/servers"
	"waldo/internal/servers/local"
	"waldo/internal/servers/parallel"
	"waldo/internal/servers/search"
	"waldo/internal/servers/waits"
	"waldo/workflows"
)

// Options say what to check.
type Options struct {
	Servers servers.Settings
	Hub     hub.Hub
	Prune   bool // delete abandoned objects
	// Print gets each finding as it comes. Its state is "ok", "note" or "FAULT".
	Print func(state, subject, finding string)
}

// Check fails if it finds a fault.
func Check(ctx context.Context, options Options) error {
	c := checkup{Options: options}
	c.checkMachine()
	c.checkWeights(ctx)
	err := servers.With(ctx, c.Servers, func(ctx context.Context, s *servers.Clients) error {
		c.checkServers(ctx, s)
		return c.checkObjects(ctx, s)
	})
	if err != nil {
		c.report("servers", "", err)
	}
	if c.faults > 0 {
		return fmt.Errorf("%d of the checks failed", c.faults)
	}
	return nil
}

type checkup struct {
	Options
	faults int
}

func (c *checkup) report(subject, finding string, err error) {
	state := "ok"
	if err != nil {
		state, finding = "FAULT", err.Error()
		c.faults++
	}
	c.Print(state, subject, finding)
}

func (c *checkup) note(subject, finding string) { c.Print("note", subject, finding) }

func (c *checkup) checkMachine() {
	device := torch.BestDevice()
	multiply := func(s *torch.Scope) { s.Zeros(8, 8).MatMul(s.Zeros(8, 8)).Values() }
	err := torch.Run(torch.Options{Device: device}, multiply)
	c.report("device", fmt.Sprintf("%s, with %d cores", device, parallel.Cores()), err)
	c.report("precision", fmt.Sprintf("%s for convolutions, %s for matrices",
		torch.ConvolutionPrecision(), torch.LinearPrecision()), nil)

	// The base preset's checkpoint passes through the temporary folder.
	const enough = 3 << 30
	folders := []string{os.TempDir()}
	if !c.Servers.External() {
		folders = append(folders, c.Servers.Home)
	}
	for _, folder := range folders {
		free, _, err := local.Space(folder)
		finding := fmt.Sprintf("%s free for %s", humanize.IBytes(uint64(free)), folder)
		if err == nil && free < enough {
			err = fmt.Errorf("only %s; make room", finding)
		}
		c.report("disk", finding, err)
	}
}

func (c *checkup) checkWeights(ctx context.Context) {
	c.checkFaceModels(ctx)
	for _, model := range []hub.Model{hub.NameTagger, hub.Detector, hub.BERT, hub.SigLIP} {
		var problems []error
		for _, file := range slices.Sorted(maps.Keys(model.Files)) {
			problems = append(problems, c.Hub.Verify(model, file))
		}
		if err := errors.Join(problems...); errors.Is(err, fs.ErrNotExist) && c.Hub.Folder == "" {
			c.note("weights", model.Version()+" will be downloaded when it is first needed")
		} else {
			c.report("weights", model.Version(), err)
		}
	}
}

func (c *checkup) checkServers(ctx context.Context, s *servers.Clients) {
	for _, probe := range s.Probe(ctx) {
		c.report(probe.Server, strings.TrimSpace(probe.Version+" answers"), probe.Err)
	}
	if !search.Registered(ctx, s.Temporal) {
		c.note("Temporal", "workflows cannot be searched by collection or stage until `waldo migrate` has run")
	}
	if !c.Servers.Lasting() {
		return
	}
	for _, queue := range workflows.Queues {
		if count, err := waits.Workers(ctx, s.Temporal, queue); count == 0 && err == nil {
			c.note("workers", waits.NoWorker(queue))
		} else {
			c.report("workers", fmt.Sprintf("%d on the %s queue", count, queue), err)
		}
	}
}

func (c *checkup) checkObjects(ctx context.Context, s *servers.Clients) error {
	const mostShown = 10
	before := time.Now().Add(-curate.Grace)
	audit, err := s.Audit(ctx, before)
	if err != nil {
		return err
	}
	if count := len(audit.Missing); count > 0 {
		err = fmt.Errorf("%d that rows name are missing; check that --s3-url goes with --postgres-url, then restore "+
			"them from a backup, or run `waldo mine NAME` to fetch photos again:\n%s",
			count, strings.Join(audit.Missing[:min(count, mostShown)], "\n"))
	}
	c.report("objects", fmt.Sprintf("%d are stored, and every row has its own", audit.Objects), err)
	c.checkVersions(ctx, s, audit.Missing)
	collections, err := s.Catalog.Collections(ctx)
	unnamed := fmt.Sprintf("%d are over a day old and belong to no collection", len(audit.Unnamed))
	switch {
	case err != nil || len(audit.Unnamed) == 0:
	case !c.Prune:
		c.note("objects", unnamed+"; `waldo doctor --prune` deletes them")
	case len(audit.Missing) > 0 || len(collections) == 0:
		c.report("objects", "", fmt.Errorf("%s, and were left: this database may not be the bucket's", unnamed))
	default:
		deleted, err := s.Prune(ctx, audit, before)
		c.report("objects", fmt.Sprintf("%d that belonged to no collection were deleted", deleted), err)
	}
	return err
}

func (c *checkup) checkVersions(ctx context.Context, s *servers.Clients, missing []string) {
	count, damaged, err := s.CheckVersions(ctx, missing)
	if len(damaged) > 0 {
		err = fmt.Errorf("some have lost samples; restore their objects, or remove and build them again:\n%s",
			strings.Join(damaged, "\n"))
	}
	c.report("versions", fmt.Sprintf("%d were read, and every version is whole", count), err)
}
