package servers

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
)

// A Probe is how one server answered.
type Probe struct {
	Server, Version string
	Err             error
}

// Probe asks each server for a sign of life, and waits only a few seconds.
func (s *Clients) Probe(ctx context.Context) []Probe {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	temporal, postgres, s3 := Probe{Server: "Temporal"}, Probe{Server: "Postgres"}, Probe{Server: "S3"}
	var asking sync.WaitGroup
	asking.Go(func() {
		info, err := s.Temporal.WorkflowService().GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
		temporal.Version, temporal.Err = info.GetServerVersion(), err
		if err == nil {
			temporal.Err = s.checkNamespace(ctx)
		}
	})
	asking.Go(func() { postgres.Version, postgres.Err = s.Catalog.ServerVersion(ctx) })
	asking.Go(func() { s3.Err = s.Blobs.Ping(ctx) })
	asking.Wait()
	return []Probe{temporal, postgres, s3}
}

func (s *Clients) checkNamespace(ctx context.Context) error {
	request := &workflowservice.DescribeNamespaceRequest{Namespace: s.Namespace}
	_, err := s.Temporal.WorkflowService().DescribeNamespace(ctx, request)
	return err
}
