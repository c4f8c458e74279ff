package local

import (
	"context"
	"strconv"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"waldo/internal/servers/search"
)

func (s *servers) startTemporal(ctx context.Context, port, uiPort int) error {
	p := program{name: "temporal", dir: s.data, grace: briefly, arguments: []string{
		"server", "start-dev", "--ip=127.0.0.1", "--port", strconv.Itoa(port), "--ui-port", strconv.Itoa(uiPort),
		// The name becomes part of a URI, where a whole path's # or ? would cut it short.
		"--db-filename=temporal.db", "--sqlite-pragma=journal_mode=WAL",
		"--log-level=error", "--disable-config-file",
		// The defaults suit a cluster, and add latency to every activity on one machine.
		"--dynamic-config-value=history.transferProcessorMaxPollRPS=500",
		"--dynamic-config-value=matching.numTaskqueueReadPartitions=1",
		"--dynamic-config-value=matching.numTaskqueueWritePartitions=1",
		"--dynamic-config-value=frontend.enableServerVersionCheck=false",
	}}
	for _, name := range search.Names() {
		p.arguments = append(p.arguments, "--search-attribute="+name+"=Keyword")
	}
	s.endpoints.Temporal, s.endpoints.TemporalUI = loopback(port), "http://"+loopback(uiPort)
	return s.serve(ctx, p, func(ctx context.Context) error {
		// The UI starts last.
		if err := dial(ctx, uiPort); err != nil {
			return err
		}
		connection, err := grpc.NewClient(loopback(port), grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return err
		}
		defer connection.Close()
		_, err = workflowservice.NewWorkflowServiceClient(connection).
			DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
		return err
	})
}
