package blob

import (
	"context"
	"io"
	"net"
	"net/http"
	"syscall"

	"waldo/internal/servers/heartbeat"
)

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// withQuickAck makes TCP connections that acknowledge what they read at once. Garage holds back the end of a body
// until its header is acknowledged, and Linux would put that off for 40 ms an object.
func withQuickAck(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		socket, err := connection.(*net.TCPConn).SyscallConn()
		return quickAckConn{connection, socket}, err
	}
}

type quickAckConn struct {
	net.Conn
	socket syscall.RawConn
}

func (c quickAckConn) Read(into []byte) (int, error) {
	count, err := c.Conn.Read(into)
	// The option does not last, and failing to set it costs only time.
	_ = c.socket.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
	})
	return count, err
}

// progressTransport counts each answer, and each read of one, as progress.
type progressTransport struct{ http.RoundTripper }

func (t progressTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		heartbeat.Progress(request.Context())
		response.Body = progressBody{response.Body, request}
	}
	return response, err
}

type progressBody struct {
	io.ReadCloser
	request *http.Request
}

func (b progressBody) Read(into []byte) (int, error) {
	defer heartbeat.Progress(b.request.Context())
	return b.ReadCloser.Read(into)
}
