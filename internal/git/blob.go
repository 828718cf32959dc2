package git

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"sync"

	"kmt/internal/manifest"
)

// A Blob is a file or symbolic link in a commit.
type Blob struct {
	Mode fs.FileMode
	// Read returns the target of a link, or the content in the form that the work tree has the file in.
	Read func() ([]byte, error)
}

// blobs reads the old side of some paths.
type blobs struct {
	repo Repo
	ctx  context.Context
	// converted holds the paths that .gitattributes has git rewrite on checkout.
	converted func() (map[string]bool, error)
}

func (r Repo) newBlobs(ctx context.Context, paths []string) *blobs {
	return &blobs{r, ctx, sync.OnceValues(func() (map[string]bool, error) { return r.converted(ctx, paths) })}
}

func (r Repo) converted(ctx context.Context, paths []string) (map[string]bool, error) {
	cmd := r.command(ctx, "check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding", "eol")
	cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00"))
	out, err := cmd.Output()
	if err != nil {
		return nil, failure{cmd, err}
	}
	converted := map[string]bool{}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 3; fields = fields[3:] {
		// PATH ATTRIBUTE VALUE
		if value := fields[2]; value != "unspecified" && value != "unset" && value != "lf" {
			converted[fields[0]] = true
		}
	}
	return converted, nil
}

func (b *blobs) blob(path, mode, id string) *Blob {
	blob := &Blob{Mode: 0o644}
	switch mode {
	case modeExecutable:
		blob.Mode = 0o755
	case modeSymlink:
		blob.Mode = fs.ModeSymlink
	}
	blob.Read = sync.OnceValues(func() ([]byte, error) {
		converted, err := b.converted()
		if err != nil {
			return nil, err
		}
		if !converted[path] || mode == modeSymlink || b.isAsStored(path) {
			return b.read(path, "cat-file", "blob", id)
		}
		// This machine's own line endings are left out, as LineEndings takes them off the other side.
		return b.read(path, "-c", "core.autocrlf=false", "-c", "core.eol=lf", "cat-file", "--filters", "--path="+path, id)
	})
	return blob
}

// isAsStored reports whether the work tree has a file just as git stores it, although a filter applies.
// So it is with an LFS pointer that was never downloaded.
func (b *blobs) isAsStored(path string) bool {
	if info, err := os.Lstat(b.repo.abs(path)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	cleaned, err := b.repo.output(b.ctx, "-c", "core.safecrlf=false", "hash-object", "--", path)
	plain, _ := b.repo.output(b.ctx, "hash-object", "--no-filters", "--", path)
	return err == nil && cleaned == plain
}

// read runs git, and holds its output to the limit on a file's size.
func (b *blobs) read(path string, args ...string) ([]byte, error) {
	cmd := b.repo.command(b.ctx, args...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, failure{cmd, err}
	}
	data, readErr := manifest.ReadAll(path, out)
	out.Close() // ends a git that has more to write than the limit
	if err := cmd.Wait(); err != nil && readErr == nil {
		return nil, failure{cmd, err}
	}
	return data, readErr
}
