package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"waldo/internal/servers/waits"
)

// Monitor serves metrics, health checks and the queues' task counts, if given an address, until stop is called. From
// the moment that the context ends, the process is alive but not ready.
func (s *Clients) Monitor(ctx context.Context, address string, queues []string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--monitor: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "alive") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		for _, probe := range s.Probe(r.Context()) {
			if probe.Err != nil {
				// The cause has addresses in it, and anyone can ask.
				slog.Warn("not ready", "server", probe.Server, "error", probe.Err)
				http.Error(w, probe.Server+" does not answer", http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ready")
	})
	routes.HandleFunc("GET /queues", func(w http.ResponseWriter, r *http.Request) {
		tasks, err := waits.Tasks(r.Context(), s.Temporal, queues)
		if err != nil {
			slog.Warn("the queues' tasks could not be counted", "error", err)
			http.Error(w, "Temporal does not answer", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(tasks)
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	slog.Info("monitoring", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}
