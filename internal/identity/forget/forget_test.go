package forget

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/caption"
)

func TestAForgottenPersonIsKnownByAnyFullName(t *testing.T) {
	key := []byte("key")
	person := caption.Known{
		Identity: "Q1",
		Name:     "Ellen Ochoa",
		Aliases:  []string{"Ochoa", "Ellen Lauri Ochoa de los Ángeles"},
	}
	list := NewList(key, NewList(key, nil).Person(person))
	for text, mentions := range map[string]bool{
		"Ellen Ochoa":                             true,
		"A talk by <b>ELLEN</b> Óchoa":            true,
		"File:Ellen_Ochoa_2012.jpg":               true,
		"Ellen Lauri Ochoa de los Angeles speaks": true,
		"Ochoa speaks":                            false,
		"Ellen Baker and Lorena Ochoa":            false,
		"EllenOchoa":                              false,
		"":                                        false,
	} {
		assert.Equal(t, mentions, list.Mentions(text), text)
	}
	assert.False(t, NewList([]byte("other"), list.Person(person)).Mentions(person.Name))
}
