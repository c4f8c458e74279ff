// Package choice checks a flag against the values that it can take.
package choice

import (
	"fmt"
	"slices"
	"strings"
)

// Among refuses a flag's values unless each is one of its choices.
func Among(flag string, choices []string, values ...string) error {
	for _, value := range values {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("--%s %q is not one of %s", flag, value, strings.Join(choices, ", "))
		}
	}
	return nil
}
