package servers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/store/blob"
)

func TestWhichServerHasAUsersBucket(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "https://photos.invalid")
	t.Setenv("AWS_REGION", "north")
	var external, local Settings
	var clients Clients
	external.S3 = blob.Config{URL: "https://configured.invalid/data", AccessKey: "configured"}
	clients.Endpoints.S3 = blob.Config{URL: "http://local.invalid/waldo", AccessKey: "local"}
	server := func(s Settings, bucket string) blob.Config {
		config, _, err := s.Buckets(&clients).Server(bucket)
		require.NoError(t, err)
		return config
	}
	assert.Equal(t, external.S3, server(external, "archive"))
	assert.Equal(t, clients.Endpoints.S3, server(local, "waldo"))
	assert.Equal(t, blob.Config{URL: "https://photos.invalid", Region: "north"}, server(local, "archive"))
}
