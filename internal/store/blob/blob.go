// Package blob keeps bytes in S3.
package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Config says where a bucket is.
type Config struct {
	URL       string `json:"url"` // http(s)://HOST/BUCKET, with an optional prefix after it
	Region    string `json:"region"`
	AccessKey string `json:"access_key"` // empty means the AWS variables, credentials file or instance role
	SecretKey string `json:"secret_key"`
}

// A Store is a bucket, or a prefix in one. It is safe for concurrent use.
type Store struct {
	// BeforeDelete, if set, is called before each deletion, which its error prevents.
	BeforeDelete func() error

	client         *minio.Core
	transport      *http.Transport
	bucket, prefix string
}

// Open connects to a bucket, which must exist.
func Open(ctx context.Context, config Config, trust *tls.Config) (*Store, error) {
	s, err := connect(config, trust)
	if err != nil {
		return nil, err
	}
	return s, s.Ping(ctx)
}

func connect(config Config, trust *tls.Config) (*Store, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" || len(address.Path) < 2 ||
		address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the S3 address must look like https://HOST/BUCKET")
	}
	keys := credentials.NewStaticV4(config.AccessKey, config.SecretKey, "")
	if config.AccessKey == "" {
		keys = credentials.NewChainCredentials([]credentials.Provider{
			&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}, &credentials.IAM{},
		})
	}
	transport, err := minio.DefaultTransport(address.Scheme == "https")
	if err != nil {
		return nil, err
	}
	transport.TLSClientConfig, transport.ResponseHeaderTimeout = trust, 2*time.Minute
	transport.MaxIdleConnsPerHost = 64
	transport.DialContext = withQuickAck(transport.DialContext)
	client, err := minio.NewCore(address.Host, &minio.Options{
		Creds: keys, Secure: address.Scheme == "https", Region: config.Region, MaxRetries: 3,
		Transport: progressTransport{transport},
	})
	if err != nil {
		return nil, err
	}
	s := &Store{client: client, transport: transport}
	s.bucket, s.prefix, _ = strings.Cut(strings.Trim(address.Path, "/"), "/")
	return s, nil
}

// Ping checks that the bucket is there. It lists the prefix, since the keys may have no rights outside that.
func (s *Store) Ping(ctx context.Context) error {
	host := s.client.EndpointURL().Host
	_, err := s.first(ctx, "")
	if answer(err).Code == minio.NoSuchBucket {
		return fmt.Errorf("there is no S3 bucket %s at %s; create it", s.bucket, host)
	}
	if err != nil {
		return fmt.Errorf("reach the S3 bucket %s at %s: %w", s.bucket, host, err)
	}
	return nil
}

// Close hangs up the connections that are not in use.
func (s *Store) Close() { s.transport.CloseIdleConnections() }

// Address is a key's s3:// address.
func (s *Store) Address(key string) string { return "s3://" + path.Join(s.bucket, s.prefix, key) }

func (s *Store) fullKey(key string) string { return path.Join(s.prefix, key) }

// Key is where content of a kind is stored.
func Key(kind string, content []byte) string { return kind + "/" + digest(content) }

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Put stores content under its [Key], so storing it again changes nothing.
func (s *Store) Put(ctx context.Context, kind string, content []byte) (string, error) {
	key := Key(kind, content)
	return key, s.PutKeyed(ctx, key, content)
}

// PutKeyed is Put for content whose [Key] is known.
func (s *Store) PutKeyed(ctx context.Context, key string, content []byte) error {
	return s.write(ctx, key, content, path.Base(key))
}

// Write stores content under a key of the caller's, whole or not at all.
func (s *Store) Write(ctx context.Context, key string, content []byte) error {
	return s.write(ctx, key, content, digest(content))
}

func (s *Store) write(ctx context.Context, key string, content []byte, sha256 string) error {
	// The server checks the digest of one plain request, which costs far less than signing every chunk.
	_, err := s.client.PutObject(ctx, s.bucket, s.fullKey(key), bytes.NewReader(content),
		int64(len(content)), "", sha256, minio.PutObjectOptions{DisableContentSha256: true})
	return s.explain("store", key, err)
}

// Upload stores a local file, whole or not at all.
func (s *Store) Upload(ctx context.Context, key, file string) error {
	options := minio.PutObjectOptions{DisableContentSha256: true, SendContentMd5: true, PartSize: 64 << 20}
	_, err := s.client.FPutObject(ctx, s.bucket, s.fullKey(key), file, options)
	return s.explain("store", key, err)
}

// Get reads an object, or gives fs.ErrNotExist.
func (s *Store) Get(ctx context.Context, key string) ([]byte, error) {
	body, size, err := s.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = content.ReadFrom(body)
	return content.Bytes(), s.explain("read", key, err)
}

// Copy streams an object, or gives fs.ErrNotExist.
func (s *Store) Copy(ctx context.Context, key string, to io.Writer) error {
	body, _, err := s.open(ctx, key)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, body)
	return s.explain("read", key, err)
}

func (s *Store) open(ctx context.Context, key string) (body io.ReadCloser, size int64, err error) {
	body, info, _, err := s.client.GetObject(ctx, s.bucket, s.fullKey(key), minio.GetObjectOptions{})
	return body, info.Size, s.explainRead(ctx, "read", key, err)
}
