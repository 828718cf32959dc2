// Package memo remembers the results of slow calls.
package memo

import "sync"

// A Map computes each key's result once, however many goroutines ask. The zero value is ready to use.
type Map[K comparable, V any] struct{ entries sync.Map }

// Get returns what the first compute given for key returned, an error included.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValues(compute))
	}
	return entry.(func() (V, error))()
}

// Set supplies a result that came by another way, unless key has one.
func (m *Map[K, V]) Set(key K, value V) {
	m.entries.LoadOrStore(key, func() (V, error) { return value, nil })
}

// Peek returns the result for a key that has been asked for.
func (m *Map[K, V]) Peek(key K) (value V, found bool) {
	entry, found := m.entries.Load(key)
	if found {
		value, _ = entry.(func() (V, error))()
	}
	return value, found
}
