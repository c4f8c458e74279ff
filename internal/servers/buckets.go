package servers

import (
	"cmp"
	"crypto/tls"
	"os"
	"strings"

	"waldo/internal/store/blob"
)

// Buckets reach a user's own objects. They are on the configured S3, if there is one. Otherwise they are where the AWS
// variables say, except in the bucket of the local servers, if the clients are not nil.
func (s Settings) Buckets(clients *Clients) *blob.Buckets {
	return &blob.Buckets{Server: func(bucket string) (blob.Config, *tls.Config, error) {
		config := s.S3
		switch {
		case config.URL != "":
		case clients != nil && strings.HasSuffix(clients.Endpoints.S3.URL, "/"+bucket):
			config = clients.Endpoints.S3
		default:
			config.URL = cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
				"https://s3.amazonaws.com")
			config.Region = cmp.Or(config.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
		}
		trust, err := s.trust()
		return config, trust, err
	}}
}
