package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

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
	operator := newUser(t)
	operator.up("--queues", "")
	endpoints := operator.endpoints()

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
	postgres, err := url.Parse(endpoints["WALDO_POSTGRES_URL"])
	require.NoError(t, err)
	postgres.Host = behindTLS(t, server, postgres.Host, true)
	postgres.RawQuery = url.Values{"sslmode": {"verify-full"}, "sslrootcert": {authority}}.Encode()
	s3, err := url.Parse(endpoints["WALDO_S3_URL"])
	require.NoError(t, err)
	s3.Scheme, s3.Host = "https", behindTLS(t, server, s3.Host, false)

	u := operator.client()
	u.variables = append(u.variables, "WALDO_POSTGRES_URL="+postgres.String(), "WALDO_S3_URL="+s3.String(),
		"WALDO_TLS_CA="+authority,
		"WALDO_TEMPORAL_ADDRESS="+behindTLS(t, mutual, endpoints["WALDO_TEMPORAL_ADDRESS"], false),
		"WALDO_TEMPORAL_CERT="+authority, "WALDO_TEMPORAL_KEY="+filepath.Join(keys, "key.pem"))

	mine := u.start("mine", "remote", "--folder", hopperFolder(t, 2))
	mine.awaitSaying("no worker is serving the crawl queue")
	u.start("worker")
	assert.Contains(t, mine.output(), "2 kept, with 2 links")
	assert.NoDirExists(t, u.home)

	right := u.variables
	password, _ := postgres.User.Password()
	wrongPassword := "WALDO_POSTGRES_URL=" + strings.Replace(postgres.String(), password, "wrong", 1)
	for wrong, cause := range map[string]string{
		wrongPassword: "password authentication failed", "WALDO_S3_SECRET_KEY=wrong": "reach the S3 bucket",
		"WALDO_TLS_CA=": "certificate", "WALDO_TEMPORAL_TLS=off": "reach Temporal", "WALDO_S3_URL=": "set all of",
	} {
		u.variables = append(slices.Clone(right), wrong)
		message := u.fail(1, "status")
		assert.Contains(t, message, cause)
		assert.NotContains(t, message, password)
	}
}
