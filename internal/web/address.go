package web

import (
	"net"
	"net/url"
	"strconv"
	"strings"
)

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// Link is an address at which a browser can open a site, signing in with a token unless that is empty. A site that
// listens on every interface is named by the first of the machine's addresses that others could reach.
func Link(listening *net.TCPAddr, interfaces []net.Addr, token string) string {
	host := listening.IP
	if host.IsUnspecified() {
		host = outwardAddress(interfaces)
	}
	link := url.URL{Scheme: "http", Host: net.JoinHostPort(host.String(), strconv.Itoa(listening.Port)), Path: "/"}
	if token != "" {
		link.RawQuery = url.Values{"token": {token}}.Encode()
	}
	return link.String()
}

func outwardAddress(interfaces []net.Addr) net.IP {
	for _, address := range interfaces {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return network.IP
		}
	}
	return net.IPv4(127, 0, 0, 1)
}
