package detect

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
	"waldo/internal/hub"
	"waldo/internal/photo"
)

func TestSpeed(t *testing.T) {
	d, _ := Load(context.Background(), hub.Hub{})
	files, _ := filepath.Glob("/work/shared/data/persons/images/*")
	for _, f := range []string{files[0], files[0], files[0], files[1], files[1]} {
		b, _ := os.ReadFile(f)
		m, _ := photo.Decode(b)
		t0 := time.Now()
		d.Detect(m)
		fmt.Println("TIME", time.Since(t0))
	}
}
