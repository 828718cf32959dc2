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
		for _, c := range section.Changes {
			name := fileName(c.ID, c.Version)
			if section.Overlays != nil { // the program may not go into subdirectories
				name = escape.FileName(strings.Join(section.Overlays, ",") + "." + name)
			}
			if err := errors.Join(writeSide(live, name, c.Old), writeSide(merged, name, c.New)); err != nil {
				return false, err
			}
			// The files do not show these.
			differs = differs || d.IsChange(&c) && (c.Action == diff.Moved || c.Action == diff.LeftBehind)
		}
	}
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], live, merged)...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		return false, fmt.Errorf("KUBECTL_EXTERNAL_DIFF: %w", err)
	}
	return differs || cmd.ProcessState.ExitCode() == 1, nil
}

func writeSide(dir, name string, side *manifest.Object) error {
	return os.WriteFile(filepath.Join(dir, name), []byte(diff.Text(side)), 0o600)
}
