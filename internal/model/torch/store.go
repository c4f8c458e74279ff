package torch

// #include "bridge.h"
import "C"

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/sugarme/gotch/libtch"
)

// A Param is a tensor that outlives scopes. Scopes on several goroutines may read it at once.
type Param struct{ *handle }

func newParam(value Tensor) Param { return Param{&handle{libtch.AtShallowClone(value.c())}} }

// Use lends a parameter to the scope.
func (s *Scope) Use(p Param) Tensor { return Tensor{handle: p.handle, scope: s} }

// Gradient is what Backward has accumulated since the last optimizer step; ok is false where there is none.
func (s *Scope) Gradient(p Param) (gradient Tensor, ok bool) {
	gradient = s.Use(p).unary(libtch.AtgGrad)
	return gradient, libtch.AtDefined(gradient.c())
}

func (p Param) replace(value Tensor) {
	p.free()
	p.pointer = libtch.AtShallowClone(value.c())
}

// A Source gives tensors by name; ok is false for a name that it lacks.
type Source func(s *Scope, name string) (t Tensor, ok bool)

// NoTensors is the empty [Source].
func NoTensors(*Scope, string) (Tensor, bool) { return Tensor{}, false }

// MustRead fails the scope if the source lacks the tensor.
func (source Source) MustRead(s *Scope, name string) Tensor {
	t, ok := source(s, name)
	if !ok {
		fail("the weights lack the tensor %q", name)
	}
	return t
}

// Or falls back to another source for the names that this one lacks.
func (source Source) Or(fallback Source) Source {
	return func(s *Scope, name string) (Tensor, bool) {
		if t, ok := source(s, name); ok {
			return t, true
		}
		return fallback(s, name)
	}
}

// A Store owns named parameters until it is closed. The zero value is empty and ready.
type Store struct {
	names        []string
	params       map[string]Param
	convolutions []*Convolution
}

// Add keeps a tensor under a new name.
func (store *Store) Add(name string, value Tensor) Param {
	if _, taken := store.params[name]; taken {
		fail("two parameters are named %q", name)
	}
	if store.params == nil {
		store.params = map[string]Param{}
	}
	p := newParam(value)
	store.names = append(store.names, name)
	store.params[name] = p
	return p
}

// Names lists the parameters in the order that they were added.
func (store *Store) Names() []string { return store.names }

// Param finds a parameter by name.
func (store *Store) Param(name string) Param { return store.params[name] }

// Close frees the parameters, and lets the process shrink.
func (store *Store) Close() {
	for _, p := range store.params {
		p.free()
	}
	for _, c := range store.convolutions {
		c.freeLayouts()
	}
	// An empty store may be closed before libtorch is loaded.
	if len(store.params) > 0 {
		C.waldo_trim()
	}
	*store = Store{}
}

// Load fills each Param under the struct that model points to. A tensor's name is the prefix, then the `weights`
// tags and slice positions on the way to it, joined by dots. Slices must have their length already; nil pointers and
// untagged fields are passed over. A missing tensor is an error.
func (store *Store) Load(s *Scope, source Source, prefix string, model any) {
	store.load(s, source, prefix, reflect.ValueOf(model), false)
}

// LoadFrozen is Load for a model that only runs forward, with its weights laid out for speed.
func (store *Store) LoadFrozen(s *Scope, source Source, prefix string, model any) {
	store.load(s, source, prefix, reflect.ValueOf(model), true)
}

func (store *Store) load(s *Scope, source Source, name string, value reflect.Value, frozen bool) {
	below := func(part any, child reflect.Value) {
		store.load(s, source, strings.Trim(fmt.Sprint(name, ".", part), "."), child, frozen)
	}
	switch {
	case value.Type() == reflect.TypeFor[Param]():
		s.Discard(func() { value.Set(reflect.ValueOf(store.Add(name, source.MustRead(s, name)))) })
	case value.Kind() == reflect.Pointer:
		if !value.IsNil() {
			below("", value.Elem())
		}
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Array:
		for i := range value.Len() {
			below(i, value.Index(i))
		}
	default:
		for field, child := range value.Fields() {
			if tag, tagged := field.Tag.Lookup("weights"); tagged {
				below(tag, child)
			}
		}
		if linear, ok := value.Addr().Interface().(*Linear); ok && frozen {
			s.Discard(func() { linear.freeze(s) })
		}
	}
}
