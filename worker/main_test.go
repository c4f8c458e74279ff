package worker_test

import (
	"testing"

	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }
