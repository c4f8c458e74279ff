package local

import (
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"waldo/internal/store/blob"
)

const garageConfig = `
metadata_dir = %q
data_dir = %q
db_engine = "sqlite"
replication_factor = 1
metadata_fsync = true
data_fsync = true
block_size = "8M"
# Photos and weights do not compress.
compression_level = "none"
rpc_bind_addr = "127.0.0.1:%[3]d"
rpc_public_addr = "127.0.0.1:%[3]d"
rpc_secret = %[4]q

[s3_api]
s3_region = "garage"
api_bind_addr = "127.0.0.1:%[5]d"
`

const bucket = "waldo"

func (s *servers) startGarage(ctx context.Context, rpcPort, port int) error {
	config, metadata := filepath.Join(s.data, "garage.toml"), filepath.Join(s.data, "garage", "metadata")
	text := fmt.Sprintf(
		garageConfig,
		metadata,
		filepath.Join(s.data, "garage", "data"),
		rpcPort,
		s.secrets.GarageRPC,
		port,
	)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return err
	}
	garage := func(arguments ...string) program {
		return program{name: "garage", arguments: append([]string{"--config", config}, arguments...), grace: briefly}
	}
	s.endpoints.S3 = blob.Config{
		URL: fmt.Sprintf("http://127.0.0.1:%d/%s", port, bucket), Region: "garage",
		AccessKey: s.secrets.S3AccessKey, SecretKey: s.secrets.S3SecretKey,
	}
	err := s.serve(ctx, garage("server"), func(ctx context.Context) error {
		for _, listening := range []int{rpcPort, port} {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", listening))
			if err != nil {
				return err
			}
			_ = connection.Close()
		}
		return nil
	})
	if err != nil || !s.firstStart {
		return err
	}

	node, err := os.ReadFile(filepath.Join(metadata, "node_key.pub"))
	if err != nil {
		return err
	}
	for _, arguments := range [][]string{
		// With one node, the capacity is only a weight, not a limit.
		{"layout", "assign", "--zone=local", "--capacity=1T", hex.EncodeToString(node)},
		{"layout", "apply", "--version=1"},
		{"key", "import", "--yes", "-n", bucket, s.secrets.S3AccessKey, s.secrets.S3SecretKey},
		{"bucket", "create", bucket},
		{"bucket", "allow", "--read", "--write", "--owner", bucket, "--key", s.secrets.S3AccessKey},
	} {
		if err := s.run(ctx, garage(arguments...)); err != nil {
			return err
		}
	}
	return nil
}
