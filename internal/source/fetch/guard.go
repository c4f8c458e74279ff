package fetch

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"waldo/internal/source/fetch/paced"
)

// A guard opens connections to public addresses, and to the hosts that the user has named. It dials the very address
// that it has checked, so a name cannot answer one way for the check and another for the connection.
type guard struct {
	allowed []endpoint
	lookUp  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

func (g *guard) dialContext(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := g.lookUp(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	err = fmt.Errorf("%w: it is loopback, private or link-local; name its host with --allow-host", paced.ErrForbidden)
	for _, address := range addresses {
		address = address.Unmap()
		if !isPublic(address) && !g.allows(host, port) && !g.allows(address.String(), port) {
			continue
		}
		var connection net.Conn
		connection, err = g.dial(ctx, network, net.JoinHostPort(address.String(), port))
		if err == nil {
			return connection, nil
		}
	}
	return nil, err
}

func (g *guard) allows(host, port string) bool {
	host = canonicalHost(host)
	return slices.Contains(g.allowed, endpoint{host, ""}) || slices.Contains(g.allowed, endpoint{host, port})
}

// These are not public either, though the standard library counts them as global.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),      // this network
	netip.MustParsePrefix("100.64.0.0/10"),  // carriers' and VPNs' own
	netip.MustParsePrefix("192.0.0.0/24"),   // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),  // benchmarking
	netip.MustParsePrefix("240.0.0.0/4"),    // future use
	netip.MustParsePrefix("::/96"),          // IPv4-compatible
	netip.MustParsePrefix("64:ff9b:1::/48"), // local translation to IPv4
	netip.MustParsePrefix("2001::/32"),      // Teredo tunnels to IPv4
	netip.MustParsePrefix("2002::/16"),      // 6to4 tunnels to IPv4
	netip.MustParsePrefix("fec0::/10"),      // site-local
}

// On a network with only IPv6, this prefix stands for the IPv4 address in its last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(reserved, holds)
}

// An endpoint is a host, on one port or with none on all.
type endpoint struct{ host, port string }

var hostName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

func parseEndpoint(entry string) (e endpoint, ok bool) {
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		host = strings.Trim(entry, "[]")
	} else if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return endpoint{}, false
	}
	host = canonicalHost(host)
	_, err = netip.ParseAddr(host)
	return endpoint{host, port}, err == nil || hostName.MatchString(host)
}

func canonicalHost(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}
