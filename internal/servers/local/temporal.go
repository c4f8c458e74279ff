package local

import (
	"context"
	"strconv"
	"time"

	"go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/durationpb"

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
		return keepHistories(ctx, workflowservice.NewWorkflowServiceClient(connection))
	})
}

// keepHistories lets status say how a workflow ended for a month, where the server's default is a day.
func keepHistories(ctx context.Context, service workflowservice.WorkflowServiceClient) error {
	const name, retention = "default", 30 * 24 * time.Hour
	current, err := service.DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: name})
	if err != nil || current.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration() >= retention {
		return err
	}
	_, err = service.UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
		Namespace: name, Config: &namespace.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(retention)},
	})
	return err
}
