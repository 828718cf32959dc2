package repo

import (
	"path/filepath"
	"testing"
)

func TestPathSet(t *testing.T) {
	set := NewPathSet(filepath.FromSlash("/a/b/c"), filepath.FromSlash("/a/d/e"))
	for _, tt := range []struct {
		path            string
		covers, touches bool
	}{
		{"/", false, true},
		{"/a", false, true},
		{"/a/b", false, true},
		{"/a/d", false, true},
		{"/a/b/c", true, true},
		{"/a/b/c/d", true, true},
		{"/a/b/cd", false, false},
		{"/b", false, false},
	} {
		path := filepath.FromSlash(tt.path)
		if covers, touches := set.Covers(path), set.Touches(path); covers != tt.covers || touches != tt.touches {
			t.Errorf("%s: covers %t, touches %t; want %t, %t", tt.path, covers, touches, tt.covers, tt.touches)
		}
	}
}
