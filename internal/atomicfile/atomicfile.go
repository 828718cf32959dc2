// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"kmt/internal/diag"
)

// Write replaces the file at path, keeping its mode and following a symbolic link to it.
// A device or pipe, such as /dev/stdout, is written in place.
func Write(path string, data []byte) error {
	if err := write(path, data); err != nil {
		return diag.FileError(path, err)
	}
	return nil
}

func write(path string, data []byte) error {
	mode, replacing := os.FileMode(0o666), false
	if info, err := os.Stat(path); err == nil {
		replacing = true
		mode = info.Mode()
		if !mode.IsRegular() {
			return os.WriteFile(path, data, mode)
		}
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}
	draft := filepath.Join(filepath.Dir(path), ".kmt-"+rand.Text())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.Write(data)
	if replacing && err == nil {
		err = file.Chmod(mode) // the umask may have taken from it
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// WriteOr is Write, unless path is empty. It then writes to stream.
func WriteOr(stream io.Writer, path string, data []byte) error {
	if path != "" {
		return Write(path, data)
	}
	_, err := stream.Write(data)
	return err
}
