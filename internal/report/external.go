package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/escape"
	"kmt/internal/manifest"
)

// External runs a diff program on two directories, as kubectl does for KUBECTL_EXTERNAL_DIFF.
// Both generations of an object go by the new one's name, so that the program pairs them.
func External(
	ctx context.Context, command []string, d *diff.Result, stdout, stderr io.Writer,
) (differs bool, err error) {
	live, err1 := os.MkdirTemp("", "LIVE-")
	defer os.RemoveAll(live)
	merged, err2 := os.MkdirTemp("", "MERGED-")
	defer os.RemoveAll(merged)
	if err := errors.Join(err1, err2); err != nil {
		return false, err
	}
	for _, section := range d.Sections {
		prefix := ""
		if section.Overlays != nil {
			prefix = escape.FileName(strings.Join(section.Overlays, ","))
		}
		for _, c := range section.Changes {
			for dir, side := range map[string]*manifest.Object{live: c.Old, merged: c.New} {
				if err := writeSide(filepath.Join(dir, prefix), fileName(c.ID, c.Version), side); err != nil {
					return false, err
				}
			}
		}
	}
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], live, merged)...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		return false, fmt.Errorf("KUBECTL_EXTERNAL_DIFF: %w", err)
	}
	return cmd.ProcessState.ExitCode() == 1, nil
}

func writeSide(dir, name string, side *manifest.Object) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), []byte(diff.Text(side)), 0o600)
}
