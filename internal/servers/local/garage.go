package local

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"waldo/deploy"
	"waldo/internal/store/blob"
)

const bucket = "waldo"

func (s *servers) garageConfig() string { return filepath.Join(s.data, "garage.toml") }

func (s *servers) garageMetadata() string { return filepath.Join(s.data, "garage", "metadata") }

func (s *servers) garage(arguments ...string) program {
	arguments = append([]string{"--config", s.garageConfig()}, arguments...)
	return program{name: "garage", arguments: arguments, grace: briefly}
}

func (s *servers) startGarage(ctx context.Context, rpcPort, port int) error {
	metadata := s.garageMetadata()
	text := fmt.Sprintf("rpc_secret = %q\n", s.secrets.GarageRPC) + strings.NewReplacer(
		`"/var/lib/garage/metadata"`, strconv.Quote(metadata),
		`"/var/lib/garage/data"`, strconv.Quote(filepath.Join(s.data, "garage", "data")),
		"127.0.0.1:3901", loopback(rpcPort),
		"0.0.0.0:3900", loopback(port),
	).Replace(deploy.GarageConfig)
	if err := os.WriteFile(s.garageConfig(), []byte(text), 0o600); err != nil {
		return err
	}
	s.endpoints.S3 = blob.Config{
		URL: "http://" + loopback(port) + "/" + bucket, Region: "garage",
		AccessKey: s.secrets.S3AccessKey, SecretKey: s.secrets.S3SecretKey,
	}
	err := s.serve(ctx, s.garage("server"), func(ctx context.Context) error {
		return errors.Join(dial(ctx, rpcPort), dial(ctx, port))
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
		if err := s.run(ctx, s.garage(arguments...)); err != nil {
			return err
		}
	}
	return nil
}
