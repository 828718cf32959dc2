package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	goyaml "go.yaml.in/yaml/v2"

	"kmt/internal/manifest"
	"kmt/internal/source"
)

// A reach says in which texts calls are replaced.
type reach int

const (
	nowhere reach = iota
	inTemplates
	// everywhere adds the values and the chart's other files, which a template may give to tpl.
	everywhere
)

// A variant is one way to change a chart before helm sees it.
type variant struct {
	reach
	// isOther gives the calls other results.
	isOther, trapsLookup, skipsSchema bool
	// hasAllAPIs gives the cluster every custom group that it is not known to have.
	hasAllAPIs bool
}

type copyKey struct {
	chart, skipped, has string
	variant
}

// write returns the directory of a variant of the chart. It holds no values, and goes when the run ends.
func (j *job) write(v variant) (string, error) {
	has := j.apis.template(v.hasAllAPIs)
	return j.copies.Get(copyKey{j.Chart.id, j.schemas.skipped, has, v}, func() (string, error) {
		files := maps.Clone(j.Chart.files)
		for name, calls := range j.Chart.usage().calls {
			isTemplate := templateFile().MatchString(name)
			fixes := v.reach == everywhere || v.reach == inTemplates && isTemplate
			files[name] = source.File{Data: replaceCalls(files[name].Data, calls, fixes, v.trapsLookup && isTemplate)}
		}
		if v.reach != nowhere {
			files["templates/_kmtfixed.tpl"] = source.File{Data: fixedTemplate(v.isOther, has)}
		}
		for name, data := range j.schemas.files {
			files[name] = source.File{Data: data}
			if data == nil || v.skipsSchema {
				delete(files, name)
			}
		}
		dir, err := os.MkdirTemp("", "chart-")
		if err != nil {
			return "", err
		}
		return dir, files.Write(dir)
	})
}

// run calls helm template once. The values go through standard input.
func (j *job) run(v variant, f form) ([]Object, error) {
	dir, err := j.write(v)
	if err != nil {
		return nil, err
	}
	input, err := goyaml.Marshal(MapScalars(f.values, func(_ manifest.Path, scalar any) any {
		if text, isText := scalar.(string); isText && v.reach == everywhere {
			return string(replaceCalls([]byte(text), callsIn([]byte(text)), true, false))
		}
		return scalar
	}))
	if err != nil {
		return nil, errors.New("the values cannot be written as YAML")
	}
	j.turns <- struct{}{}
	defer func() { <-j.turns }()
	ctx, cancel := context.WithTimeout(j.ctx, j.Timeout)
	defer cancel()
	stdout, stderr := &capped{stop: cancel}, &capped{stop: cancel}
	cmd := exec.CommandContext(ctx, j.Command, slices.Concat([]string{"template"}, j.flags, j.apis.flags(v.hasAllAPIs),
		[]string{fmt.Sprint("--is-upgrade=", j.IsUpgrade), "--namespace=" + f.namespace, "--", f.name, dir})...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), stdout, stderr, time.Second
	// helm would take a namespace from the last two.
	cmd.Env = append(cmd.Environ(), "TZ=UTC", "HELM_DEBUG=false", "HELM_NAMESPACE=", "KUBECONFIG="+os.DevNull)
	switch err := cmd.Run(); {
	case stdout.isFull || stderr.isFull:
		return nil, fmt.Errorf("its output is %w", manifest.ErrTooLarge)
	case j.ctx.Err() != nil:
		return nil, j.ctx.Err()
	case ctx.Err() != nil:
		return nil, fmt.Errorf("helm takes more than the limit of %s; --helm-timeout sets another", j.Timeout)
	case cmd.ProcessState == nil:
		return nil, fmt.Errorf("cannot run helm: %w; install it, or name it with --helm-command", err)
	case err != nil:
		return nil, refusal(cmp.Or(reasonIn(stderr.data.String(), dir), err.Error()))
	}
	return parseOutput(stdout.data.Bytes())
}

// A refusal is helm's own reason for a failure. It may quote any value.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

func reasonIn(stderr, dir string) string {
	if start := strings.Index("\n"+stderr, "\nError: "); start >= 0 { // warnings come before it
		stderr = stderr[start+len("Error: "):]
	}
	stderr, _, _ = strings.Cut(stderr, "\n\nUse --debug flag")
	const most = 20
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(stderr, dir+string(filepath.Separator), "")), "\n")
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more lines", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}

// capped ends a program that writes more than a file may have.
type capped struct {
	data   bytes.Buffer
	stop   func()
	isFull bool
}

func (c *capped) Write(more []byte) (int, error) {
	if c.data.Len()+len(more) > manifest.MaxFileSize {
		c.isFull = true
		c.stop()
		return 0, manifest.ErrTooLarge
	}
	return c.data.Write(more)
}
