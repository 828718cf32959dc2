// Package cache keeps downloads on disk, where only their user can read them. Any number of runs can share it.
//
// An entry is one file, named by a hash of its key, that starts with a checksum. There is no index and no lock: a file
// is renamed into place whole, and its time says when it was last used.
package cache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kmt/internal/diag"
)

const (
	// layout is the directory of this version of the cache. Whatever is beside it is left alone.
	layout      = "downloads-v1"
	draftPrefix = "draft-"
	// MaxSize is what the entries may add up to.
	MaxSize = 2 << 30
)

// Dir returns the absolute path of the cache, which need not exist.
func Dir() (string, error) {
	if dir := os.Getenv("KMT_CACHE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set KMT_CACHE_DIR", err)
	}
	return filepath.Join(dir, "kmt"), nil
}

// A Store is the cache of one run. It touches the disk only once it is used.
type Store struct {
	dir   func() (string, error)
	limit int64
}

// Open returns the store in Dir.
func Open() *Store {
	return &Store{limit: MaxSize, dir: sync.OnceValues(func() (string, error) {
		dir, err := Dir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(dir, layout)
		// An archive of the cache may have been unpacked with other modes. Chmod also fails for another user's.
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
			return "", diag.FileError(dir, err)
		}
		return dir, nil
	})}
}

func nameOf(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

func checksum(key string, data []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(nameOf(key)))
	hash.Write(data)
	return hash.Sum(nil)
}

// Get takes a damaged entry for a missing one.
func (s *Store) Get(key string) (data []byte, found bool) {
	dir, err := s.dir()
	if err != nil {
		return nil, false
	}
	path := filepath.Join(dir, nameOf(key))
	data, err = os.ReadFile(path)
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], checksum(key, data[sha256.Size:])) {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // if it fails, the entry only goes sooner
	return data[sha256.Size:], true
}

// Put adds or replaces an entry, and then removes the least recently used until the rest fit.
func (s *Store) Put(key string, data []byte) error {
	dir, err := s.dir()
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, draftPrefix)
	if err != nil {
		return diag.FileError(dir, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(slices.Concat(checksum(key, data), data))
	err = errors.Join(err, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), filepath.Join(dir, nameOf(key)))
	}
	if err != nil {
		return diag.FileError(dir, err)
	}
	entries, size := list(dir)
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for i := 0; size > s.limit; i++ {
		_ = os.RemoveAll(filepath.Join(dir, entries[i].Name())) // another run may have been first
		size -= entries[i].Size()
	}
	return nil
}

// list returns the entries, with any drafts that a killed run has left over an hour ago, and their size.
func list(dir string) (entries []fs.FileInfo, size int64) {
	names, _ := os.ReadDir(dir) // with no directory there are none
	for _, name := range names {
		info, err := name.Info()
		if err == nil && (!strings.HasPrefix(name.Name(), draftPrefix) || time.Since(info.ModTime()) > time.Hour) {
			entries, size = append(entries, info), size+info.Size()
		}
	}
	return entries, size
}

// Clean removes every entry, and returns how many bytes they had.
func Clean() (size int64, _ error) {
	dir, err := Dir()
	if err != nil {
		return 0, err
	}
	dir = filepath.Join(dir, layout)
	_, size = list(dir)
	return size, os.RemoveAll(dir)
}
