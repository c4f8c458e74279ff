// Package servers connects to Temporal, Postgres and S3: the configured ones, or else local ones.
package servers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"waldo/internal/curate"
	"waldo/internal/servers/local"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// Settings say where the servers are. With no address set, they run under Home.
type Settings struct {
	Home string
	local.Endpoints
	Namespace      string
	TemporalAPIKey string
	// TemporalTLS is "on", "off", or "auto": on unless the address is a loopback one and no key or certificate is set.
	TemporalTLS string
	// CA is a file of authorities to trust for Temporal and S3, beside the system's.
	CA string
	// Certificate and Key identify this client to Temporal.
	Certificate, Key string
}

// External reports whether the servers are someone else's to run.
func (s Settings) External() bool { return s.Temporal != "" || s.Postgres != "" || s.S3.URL != "" }

// Lasting reports whether the servers outlive this process.
func (s Settings) Lasting() bool { return s.External() || local.IsUp(s.Home) }

// Clients are open connections.
type Clients struct {
	curate.Curator
	Temporal  client.Client
	Namespace string
	Endpoints local.Endpoints
	lease     *local.Lease
}

var errLost = errors.New("the local servers were stopped; running the same command again resumes it")

// With connects for the length of an action, which it interrupts if local servers stop.
func With(ctx context.Context, settings Settings, action func(context.Context, *Clients) error) error {
	s, err := Open(ctx, settings)
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if s.lease != nil {
		go func() {
			<-s.lease.Ended()
			cancel(errLost)
		}()
	}
	err = action(ctx, s)
	if errors.Is(context.Cause(ctx), errLost) {
		return errLost
	}
	return err
}

// Open connects to all three servers.
func Open(ctx context.Context, settings Settings) (*Clients, error) {
	s := &Clients{Endpoints: settings.Endpoints, Namespace: settings.Namespace}
	if err := s.open(ctx, settings); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Clients) open(ctx context.Context, settings Settings) (err error) {
	if !settings.External() {
		if s.lease, err = local.Join(ctx, settings.Home); err != nil {
			return err
		}
		s.Endpoints, s.Namespace = s.lease.Endpoints, client.DefaultNamespace
		settings = Settings{Endpoints: s.Endpoints, TemporalTLS: "off"}
	}
	// Workflows, rows and objects refer to one another, so mixing local servers with external ones would lose some.
	if settings.Temporal == "" || settings.Postgres == "" || settings.S3.URL == "" {
		return errors.New("set all of --temporal-address, --postgres-url and --s3-url, or none of them")
	}
	// Each is tried whatever becomes of the others, so that one message names all that is wrong.
	var problems [3]error
	var opening sync.WaitGroup
	opening.Go(func() { s.Catalog, problems[0] = catalog.Open(ctx, settings.Postgres) })
	opening.Go(func() { s.Blobs, problems[1] = settings.OpenBlobs(ctx) })
	opening.Go(func() { problems[2] = s.dialTemporal(ctx, settings) })
	opening.Wait()
	if s.lease != nil && s.Blobs != nil {
		s.Blobs.BeforeDelete = s.lease.NoteDeletion
	}
	return errors.Join(problems[:]...)
}

func (s *Clients) dialTemporal(ctx context.Context, settings Settings) (err error) {
	options := client.Options{
		HostPort:  settings.Temporal,
		Namespace: s.Namespace,
		Logger:    quietLogger{log.NewStructuredLogger(slog.Default())},
	}
	if options.ConnectionOptions.TLS, err = settings.temporalTLS(); err != nil {
		return err
	}
	options.ConnectionOptions.TLSDisabled = options.ConnectionOptions.TLS == nil
	if settings.TemporalAPIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(settings.TemporalAPIKey)
	}
	if s.Temporal, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("reach Temporal at %s: %w", settings.Temporal, err)
	}
	return nil
}

// OpenBlobs connects to the configured S3 alone.
func (s Settings) OpenBlobs(ctx context.Context) (*blob.Store, error) {
	trust, err := s.trust()
	if err != nil {
		return nil, err
	}
	return blob.Open(ctx, s.S3, trust)
}

func (s Settings) trust() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(s.CA)
	if err != nil {
		return nil, fmt.Errorf("--tls-ca: %w", err)
	}
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		return nil, err
	}
	if !config.RootCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", s.CA)
	}
	return config, nil
}

func (s Settings) temporalTLS() (*tls.Config, error) {
	host, _, _ := net.SplitHostPort(s.Temporal)
	plain := (host == "localhost" || net.ParseIP(host).IsLoopback()) && s.TemporalAPIKey == "" && s.Certificate == ""
	switch {
	case s.TemporalTLS == "off" || s.TemporalTLS == "auto" && plain:
		return nil, nil
	case s.TemporalTLS != "on" && s.TemporalTLS != "auto":
		return nil, fmt.Errorf("--temporal-tls %q is not one of auto, on, off", s.TemporalTLS)
	}
	config, err := s.trust()
	if err != nil || s.Certificate == "" && s.Key == "" {
		return config, err
	}
	certificate, err := tls.LoadX509KeyPair(s.Certificate, s.Key)
	if err != nil {
		return nil, fmt.Errorf("--temporal-cert and --temporal-key: %w", err)
	}
	config.Certificates = []tls.Certificate{certificate}
	return config, nil
}

// CheckRoom fails if the local servers' disk is too full for work that stores more.
func (s *Clients) CheckRoom() error {
	if s.lease == nil {
		return nil
	}
	return s.lease.CheckRoom()
}

// Close disconnects, and stops local servers that nothing else is using.
func (s *Clients) Close() {
	if s.Temporal != nil {
		s.Temporal.Close()
	}
	if s.Catalog != nil {
		s.Catalog.Close()
	}
	if s.Blobs != nil {
		s.Blobs.Close()
	}
	if s.lease != nil {
		_ = s.lease.Close()
	}
}

// quietLogger lowers the SDK's messages by a level: it retries what it warns of, and commands report what fails.
type quietLogger struct{ log.Logger }

func (l quietLogger) Info(message string, fields ...any) { l.Debug(message, fields...) }
func (l quietLogger) Warn(message string, fields ...any) { l.Debug(message, fields...) }

func (l quietLogger) Error(message string, fields ...any) {
	// The interceptor has logged this already.
	if message != "Activity error." {
		l.Logger.Info(message, fields...)
	}
}
