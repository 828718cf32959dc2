package cache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func newStore(t *testing.T, limit int64) (s *Store, dir string) {
	t.Setenv("KMT_CACHE_DIR", t.TempDir())
	s = Open()
	s.limit = limit
	dir, err := s.dir()
	if err != nil {
		t.Fatal(err)
	}
	return s, dir
}

func TestWhatWasUsedLongestAgoGoesFirst(t *testing.T) {
	s, dir := newStore(t, 3500)
	for i, key := range []string{"used again", "oldest", "newer"} {
		if err := s.Put(key, make([]byte, 1000)); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(filepath.Join(dir, nameOf(key)), time.Time{}, time.Unix(int64(1000+i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	s.Get("used again")
	if err := s.Put("newest", make([]byte, 1000)); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]bool{"used again": true, "oldest": false, "newer": true, "newest": true} {
		if _, found := s.Get(key); found != want {
			t.Errorf("%s: found is %t", key, found)
		}
	}
	if err := s.Put("too large", make([]byte, 4000)); err != nil {
		t.Fatal(err)
	}
	if _, size := list(dir); size > s.limit {
		t.Errorf("it has %d bytes", size)
	}
}

func TestADamagedEntryIsMissing(t *testing.T) {
	s, dir := newStore(t, MaxSize)
	for name, damage := range map[string]func(entry []byte) []byte{
		"empty":         func([]byte) []byte { return nil },
		"cut":           func(entry []byte) []byte { return entry[:len(entry)-1] },
		"changed":       func(entry []byte) []byte { return bytes.Replace(entry, []byte("data"), []byte("date"), 1) },
		"another key's": func([]byte) []byte { return append(checksum("other", []byte("data")), "data"...) },
	} {
		path := filepath.Join(dir, nameOf(name))
		if err := s.Put(name, []byte("data")); err != nil {
			t.Fatal(err)
		}
		entry, err := os.ReadFile(path)
		if _, found := s.Get(name); err != nil || !found {
			t.Fatal(found, err)
		}
		if err := os.WriteFile(path, damage(entry), 0o600); err != nil {
			t.Fatal(err)
		}
		if data, found := s.Get(name); found {
			t.Errorf("%s: got %q", name, data)
		}
	}
}

// Stores share nothing but the directory, as runs do. They replace and evict each other's entries.
func TestRunsShareIt(t *testing.T) {
	const size = 50_000
	newStore(t, 0)
	var runs sync.WaitGroup
	for run := range 4 {
		runs.Go(func() {
			s, hits := Open(), 0
			s.limit = 8 * size
			for i := range 100 {
				key := fmt.Sprint(i % 10)
				if err := s.Put(key, bytes.Repeat([]byte{byte(run)}, size)); err != nil {
					t.Error(err)
				}
				if data, found := s.Get(key); found && bytes.Count(data, data[:1]) != size {
					t.Errorf("%s is not whole", key)
				} else if found {
					hits++
				}
			}
			if hits == 0 {
				t.Error("nothing was ever found")
			}
		})
	}
	runs.Wait()
}
