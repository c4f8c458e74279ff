package dataset

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGroup(t *testing.T) {
	for group, names := range map[string][]string{
		Agreement:  {"CC0", "Public domain", "PD-alt-100", "No restrictions", "Copyrighted free use"},
		Permissive: {"CC BY 2.0", "CC BY 3.0 br", "Attribution", "OGL-C 2.0", "KOGL Type 1", "GODL-India"},
		Copyleft:   {"CC BY-SA 4.0", "cc-by-sa-3.0", "GFDL 1.2", "GPLv3", "OGL 3", "FAL"},
		"":         {"", "CC BY-NC-SA 2.0", "CC BY-ND 4.0", "Fair use", "All rights reserved", "KOGL Type 4"},
	} {
		for _, name := range names {
			assert.Equal(t, group, LicenceGroup(name), name)
		}
	}
}
