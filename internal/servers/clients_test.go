package servers_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"waldo/internal/servers"
	"waldo/internal/servers/search"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// external gives settings for a namespace, a database and a prefix of the test's own.
func external(t *testing.T) servers.Settings {
	t.Parallel()
	settings := servers.Settings{Endpoints: testservers.Endpoints(t), TemporalTLS: "auto"}
	_, settings.Namespace = testservers.Temporal(t)
	settings.Postgres, settings.S3 = testservers.Database(t), testservers.Prefix(t)
	return settings
}

func open(t *testing.T, settings servers.Settings) *servers.Clients {
	t.Helper()
	s, err := servers.Open(t.Context(), settings)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

// behindTLS puts TLS in front of a loopback server. Postgres clients ask for it in a preamble of their own.
func behindTLS(t *testing.T, config *tls.Config, backend string, postgres bool) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		if postgres {
			_, _ = io.CopyN(io.Discard, client, 8)
			_, _ = client.Write([]byte("S"))
		}
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", backend)
		if err != nil {
			return
		}
		secured := tls.Server(client, config)
		go func() {
			_, _ = io.Copy(server, secured)
			_ = server.Close()
		}()
		_, _ = io.Copy(secured, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

func TestExternalServersWithTLSAndPasswords(t *testing.T) {
	settings := external(t)
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	certificate := issuer.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	keys := testenv.Folder(t, map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	authority, server := filepath.Join(keys, "cert.pem"), &tls.Config{Certificates: []tls.Certificate{certificate}}
	mutual := &tls.Config{
		Certificates: server.Certificates,
		NextProtos:   []string{"h2"},
		ClientAuth:   tls.RequireAnyClientCert,
	}
	postgres, err := url.Parse(settings.Postgres)
	require.NoError(t, err)
	postgres.Host = behindTLS(t, server, postgres.Host, true)
	postgres.RawQuery = url.Values{"sslmode": {"verify-full"}, "sslrootcert": {authority}}.Encode()
	s3, err := url.Parse(settings.S3.URL)
	require.NoError(t, err)
	s3.Scheme, s3.Host = "https", behindTLS(t, server, s3.Host, false)

	settings.Postgres, settings.S3.URL = postgres.String(), s3.String()
	settings.Temporal = behindTLS(t, mutual, settings.Temporal, false)
	settings.CA, settings.Certificate, settings.Key = authority, authority, filepath.Join(keys, "key.pem")
	settings.Home = filepath.Join(t.TempDir(), "unused")
	for _, probe := range open(t, settings).Probe(t.Context()) {
		assert.NoError(t, probe.Err, probe.Server)
	}
	assert.NoDirExists(t, settings.Home)

	password, _ := postgres.User.Password()
	for cause, spoil := range map[string]func(*servers.Settings){
		"password authentication failed": func(s *servers.Settings) {
			s.Postgres = strings.Replace(s.Postgres, password, "wrong", 1)
		},
		"reach the S3 bucket": func(s *servers.Settings) { s.S3.SecretKey = "wrong" },
		"certificate":         func(s *servers.Settings) { s.CA = "" },
		"reach Temporal":      func(s *servers.Settings) { s.TemporalTLS = "off" },
		"set all of":          func(s *servers.Settings) { s.S3.URL = "" },
	} {
		wrong := settings
		spoil(&wrong)
		_, err := servers.Open(t.Context(), wrong)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), password)
	}
}

func TestMigrateAddsSearchAttributesWhereItMay(t *testing.T) {
	settings, ctx := external(t), t.Context()
	s := open(t, settings)
	assert.Zero(t, search.For(ctx, s.Temporal, "album").Size(), "Temporal would refuse a workflow that had them")

	// Temporal Cloud keeps the operator service from its users.
	refuse := func(
		ctx context.Context, method string, request, reply any, connection *grpc.ClientConn, next grpc.UnaryInvoker,
		options ...grpc.CallOption,
	) error {
		if strings.Contains(method, "OperatorService") {
			return status.Error(codes.PermissionDenied, "Request unauthorized.")
		}
		return next(ctx, method, request, reply, connection, options...)
	}
	options := client.Options{HostPort: settings.Temporal, Namespace: settings.Namespace}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(refuse)}
	cloud := *s
	var err error
	cloud.Temporal, err = client.DialContext(ctx, options)
	require.NoError(t, err)
	defer cloud.Temporal.Close()
	require.NoError(t, cloud.Migrate(ctx))
	assert.False(t, search.Registered(ctx, s.Temporal))

	require.NoError(t, s.Migrate(ctx))
	require.NoError(t, s.Migrate(ctx))
	require.Eventually(t, func() bool { return search.For(ctx, s.Temporal, "album").Size() == 1 },
		time.Minute, 50*time.Millisecond)

	settings.Namespace = "misspelt"
	assert.ErrorContains(t, open(t, settings).Migrate(ctx), "misspelt")
}

func TestAProcessIsReadyWhileItsServersAnswerAndAliveThroughout(t *testing.T) {
	s := open(t, external(t))
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	require.NoError(t, free.Close())
	running, stopping := context.WithCancel(t.Context())
	defer stopping()
	stop, err := s.Monitor(running, free.Addr().String(), []string{"train"})
	require.NoError(t, err)
	defer stop()
	ask := func(path string) string {
		address := "http://" + free.Addr().String() + path
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.Status[:4] + strings.TrimSpace(string(body))
	}
	assert.Equal(t, "200 ready", ask("/readyz"))
	assert.Equal(t, `200 {"train":0}`, ask("/queues"))
	s.Catalog.Close()
	assert.Equal(t, "503 Postgres does not answer", ask("/readyz"))
	stopping()
	assert.Equal(t, "503 stopping", ask("/readyz"))
	assert.Equal(t, "200 alive", ask("/healthz"))
}
