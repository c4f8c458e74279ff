package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"waldo/internal/curate"
	"waldo/internal/model/face"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/servers"
	"waldo/internal/servers/search"
	"waldo/internal/servers/waits"
	"waldo/workflows"
)

// A checkup prints each finding as it comes.
type checkup struct{ faults int }

func (c *checkup) report(subject, finding string, err error) {
	state := "ok"
	if err != nil {
		state, finding = "FAULT", err.Error()
		c.faults++
	}
	c.print(state, subject, finding)
}

func (*checkup) print(state, subject, finding string) {
	fmt.Printf("%-6s %-10s %s\n", state, subject, strings.ReplaceAll(finding, "\n", "\n"+strings.Repeat(" ", 18)))
}

func (a *app) doctorCommand() *cobra.Command {
	var prune bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the machine, the weights, the servers and what they hold",
		Long: `Doctor checks the device, the disks, the weights, the servers and their workers, and that
every object which a row names is in storage. It exits with 1 if it finds a fault.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var c checkup
			c.report("waldo", version(), nil)
			a.checkMachine(&c)
			a.checkWeights(&c)
			err := a.withServices(command.Context(), func(ctx context.Context, s *servers.Clients) error {
				a.checkServers(ctx, &c, s)
				return checkObjects(ctx, &c, s, prune)
			})
			if err != nil {
				c.report("servers", "", err)
			}
			if c.faults > 0 {
				return fmt.Errorf("%d of the checks failed", c.faults)
			}
			return nil
		},
	}
	command.Flags().BoolVar(
		&prune,
		"prune",
		false,
		"delete the objects that are over a day old and that no collection names",
	)
	return command
}

func (a *app) checkMachine(c *checkup) {
	device := torch.BestDevice()
	err := torch.Run(
		torch.Options{Device: device},
		func(s *torch.Scope) { s.Zeros(8, 8).MatMul(s.Zeros(8, 8)).Values() },
	)
	c.report("device", fmt.Sprintf("%s, with %d cores", device, runtime.GOMAXPROCS(0)), err)

	// The base preset's checkpoint passes through the temporary folder.
	const enough = 3 << 30
	folders := []string{os.TempDir()}
	if !a.servers.External() {
		folders = append(folders, a.servers.Home)
	}
	for _, folder := range folders {
		free, err := freeSpace(folder)
		finding := fmt.Sprintf("%s free for %s", humanize.IBytes(free), folder)
		if err == nil && free < enough {
			err = fmt.Errorf("only %s; make room", finding)
		}
		c.report("disk", finding, err)
	}
}

func freeSpace(folder string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(folder) != folder {
		return freeSpace(filepath.Dir(folder))
	}
	return disk.Bavail * uint64(disk.Bsize), err
}

func (a *app) checkWeights(c *checkup) {
	_, err := face.Load()
	c.report("weights", face.Version, err)
	for _, model := range []hub.Model{hub.NameTagger, hub.Detector, hub.BERT} {
		var problems []error
		for _, file := range slices.Sorted(maps.Keys(model.Files)) {
			problems = append(problems, a.hub.Verify(model, file))
		}
		if err := errors.Join(problems...); errors.Is(err, fs.ErrNotExist) && a.hub.Folder == "" {
			c.print("note", "weights", model.Version()+" will be downloaded when it is first needed")
		} else {
			c.report("weights", model.Version(), err)
		}
	}
}

func (a *app) checkServers(ctx context.Context, c *checkup, s *servers.Clients) {
	for _, probe := range s.Probe(ctx) {
		c.report(probe.Server, strings.TrimSpace(probe.Version+" answers"), probe.Err)
	}
	if !search.Registered(ctx, s.Temporal) {
		c.print("note", "Temporal", "workflows cannot be searched by collection or stage until `waldo migrate` has run")
	}
	if !a.lasting() {
		return
	}
	for _, queue := range workflows.Queues {
		if count, err := waits.Workers(ctx, s.Temporal, queue); count == 0 && err == nil {
			c.print("note", "workers", waits.NoWorker(queue))
		} else {
			c.report("workers", fmt.Sprintf("%d on the %s queue", count, queue), err)
		}
	}
}

func checkObjects(ctx context.Context, c *checkup, s *servers.Clients, prune bool) error {
	const mostShown = 10
	before := time.Now().Add(-curate.Grace)
	audit, err := s.Audit(ctx, before)
	if err != nil {
		return err
	}
	if count := len(audit.Missing); count > 0 {
		err = fmt.Errorf(
			"%d that rows name are missing; check that --s3-url goes with --postgres-url, or restore them from a backup:\n%s",
			count,
			strings.Join(audit.Missing[:min(count, mostShown)], "\n"),
		)
	}
	c.report("objects", fmt.Sprintf("%d are stored, and every row has its own", audit.Objects), err)
	collections, err := s.Catalog.Collections(ctx)
	switch unnamed := fmt.Sprintf("%d are over a day old and belong to no collection", len(audit.Unnamed)); {
	case err != nil || len(audit.Unnamed) == 0:
	case !prune:
		c.print("note", "objects", unnamed+"; `waldo doctor --prune` deletes them")
	case len(audit.Missing) > 0 || len(collections) == 0:
		c.report("objects", "", fmt.Errorf("%s, and were left: this database may not be the bucket's", unnamed))
	default:
		deleted, err := s.Prune(ctx, audit, before)
		c.report("objects", fmt.Sprintf("%d that belonged to no collection were deleted", deleted), err)
	}
	return err
}
