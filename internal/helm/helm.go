// Package helm renders charts with the user's helm program. A render repeats, contacts no host, and shows no Secret.
package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/source"
	"kmt/internal/validate"
)

// DefaultTimeout is the limit on one run of helm.
const DefaultTimeout = time.Minute

// Options are the user's flags.
type Options struct {
	Command string
	Timeout time.Duration
	// KubeVersion and APIVersions are those of every cluster.
	KubeVersion string
	APIVersions []string
	// ShowSecrets leaves the values of Secrets in the objects.
	ShowSecrets bool
}

// A Renderer serves any number of goroutines. It renders what is the same only once.
type Renderer struct {
	Options
	// turns holds a place for each helm that is running.
	turns chan struct{}

	archives memo.Map[[sha256.Size]byte, *Chart]
	schemas  memo.Map[schemasKey, schemas]
	copies   memo.Map[copyKey, string]
	outputs  memo.Map[outputKey, *Output]
}

// New returns a renderer.
func New(opts Options) *Renderer {
	opts.Command, opts.Timeout = cmp.Or(opts.Command, "helm"), cmp.Or(opts.Timeout, DefaultTimeout)
	opts.KubeVersion = cmp.Or(opts.KubeVersion, fmt.Sprint("1.", validate.LatestMinor))
	return &Renderer{Options: opts, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// A Release is one use of a chart.
type Release struct {
	Chart           *Chart
	Name, Namespace string
	Values          Values
	// KubeVersion, if set, takes the place of the user's. APIVersions add to theirs.
	KubeVersion string
	APIVersions []string
	SkipsSchema bool

	// Vault has the values of the tokens in Values, and gets those in the objects.
	Vault *mask.Vault
	// IsUnknown reports whether a text stands for a value that kmt does not have. LacksValues says that the controller
	// has others, of which not even the keys are known.
	IsUnknown   func(text string) bool
	LacksValues bool
}

// An Output is what a release comes to. Callers share it.
type Output struct {
	// Objects include hooks, tests and the crds directories.
	Objects []Object
	// Generated are the fields that are random, or a time or a certificate. They have fixed values here.
	Generated []string
	// IsBlurred says that those could not be fixed one call at a time, so that one may hide a change.
	IsBlurred bool
	// LooksUp says that a template calls lookup, which finds nothing here.
	LooksUp bool
	// Unvalidated says why the values were not checked against a schema of the chart's.
	Unvalidated string
}

// A Failure is a release that helm refuses.
type Failure struct {
	// Message is fit to show.
	Message string
	// Path is set if one of the release's values breaks a schema.
	Path manifest.Path
	// IsKmts says that the controller may well succeed.
	IsKmts bool
}

func (f Failure) Error() string { return f.Message }

type outputKey struct {
	inputs [sha256.Size]byte
	vault  *mask.Vault
}

// A job is the work on one release.
type job struct {
	*Renderer
	Release
	ctx     context.Context
	schemas schemas
	secrets secrets
	flags   []string
}

// Render takes the fetcher for what the chart's schemas refer to.
func (r *Renderer) Render(ctx context.Context, fetcher *source.Fetcher, release Release) (*Output, error) {
	j := &job{Renderer: r, Release: release, ctx: ctx, schemas: r.schemasOf(ctx, fetcher, release.Chart)}
	version := cmp.Or(release.KubeVersion, r.KubeVersion)
	if strings.Count(version, ".") == 1 { // a chart may compare all three parts
		version += ".0"
	}
	j.flags = append(integerFlags(release.Values), "--values=-", "--include-crds",
		"--namespace="+cmp.Or(release.Namespace, "default"), "--kube-version="+version)
	if apis := slices.Concat(r.APIVersions, release.APIVersions); release.Chart.usage().asksForAPIs {
		j.flags = append(j.flags, "--api-versions="+strings.Join(append(apis, builtinAPIs(version)...), ","))
	}
	var unknown []string
	mask.EachText(release.Values, func(text string) {
		if release.IsUnknown(text) {
			unknown = append(unknown, text)
		}
	})
	slices.Sort(unknown)
	inputs := fmt.Sprintf("%#v", []any{
		release.Chart.id, release.Name, release.Values, j.flags, j.schemas.skipped, release.SkipsSchema, release.LacksValues,
		unknown,
	})
	return r.outputs.Get(outputKey{sha256.Sum256([]byte(inputs)), release.Vault}, j.render)
}

func (j *job) render() (*Output, error) {
	j.secrets = secretsIn(j.Values, j.Vault)
	v, objects, err := j.first(j.SkipsSchema)
	if violations, fault := j.violations(err); violations != nil && fault == nil {
		v, objects, err = j.first(true)
	}
	if err != nil {
		return nil, j.failure(err)
	}
	out := &Output{Objects: objects, Unvalidated: j.schemas.skipped}
	v.skipsSchema = true
	generated, err := j.findGenerated(v, out)
	if err != nil {
		return nil, j.failure(err)
	}
	if len(j.secrets.decoys) > 0 && !j.ShowSecrets {
		decoys, err := j.run(v, j.secrets.decoy)
		if _, isHelms := errors.AsType[refusal](err); isHelms {
			return nil, Failure{IsKmts: true, Message: "its chart takes only the real values of its Secrets, so kmt " +
				"cannot tell where those land; kmt render and --show-secrets do without"}
		} else if err != nil {
			return nil, err
		}
		out.Objects = j.secrets.hider(j.Vault).objects(out.Objects, decoys)
	}
	for i, o := range out.Objects {
		id, _ := mask.Identity(o.Object)
		for _, path := range generated[i] {
			if _, steps := path.Lookup(o.Object.Object); steps == len(path) {
				out.Generated = append(out.Generated, id.String()+" "+mask.Paths(o.Object)(path).String())
			}
		}
	}
	return out, nil
}

// first renders the variant with the widest reach that works. If none does, the error is that of the chart as it is.
func (j *job) first(skipsSchema bool) (v variant, objects []Object, err error) {
	usage := j.Chart.usage()
	needs := map[reach]bool{everywhere: j.hasVaryingText(), inTemplates: usage.varies, nowhere: true}
	for _, reach := range []reach{everywhere, inTemplates, nowhere} {
		if !needs[reach] {
			continue
		}
		v = variant{reach: reach, skipsSchema: skipsSchema}
		objects, err = j.run(v, j.secrets.real)
		_, isHelms := errors.AsType[refusal](err)
		if err == nil && !showsReplacement(objects) || err != nil && (!isHelms || violationsIn(err.Error()) != nil) {
			break
		}
	}
	return v, objects, err
}

// hasVaryingText reports whether a text that a template may give to tpl has a call of fixedCalls.
func (j *job) hasVaryingText() bool {
	has := j.Chart.usage().otherFilesVary
	mask.EachText(j.secrets.real, func(text string) { has = has || varies(callsIn([]byte(text))) })
	return has
}

// showsReplacement reports whether a text in which calls were replaced was meant for another program.
func showsReplacement(objects []Object) (shows bool) {
	for _, o := range objects {
		mask.EachText(o.Object.Object, func(text string) {
			decoded, _ := base64.StdEncoding.DecodeString(text) // most are not in base64
			shows = shows || strings.Contains(text, fixedMark) || strings.Contains(string(decoded), fixedMark)
		})
	}
	return shows
}

// findGenerated renders again with other results for the calls, and returns the fields that differ. It also finds out
// whether lookup is called.
func (j *job) findGenerated(v variant, out *Output) (map[int][]manifest.Path, error) {
	usage := j.Chart.usage()
	mayVary := usage.varies || v.reach != nowhere
	if !mayVary && !usage.looksUp {
		return nil, nil
	}
	v.isOther, v.trapsLookup = true, usage.looksUp
	others, err := j.run(v, j.secrets.real)
	if err != nil && strings.Contains(err.Error(), lookupCaught) {
		out.LooksUp, v.trapsLookup, others, err = true, false, out.Objects, nil
		if mayVary {
			others, err = j.run(v, j.secrets.real)
		}
	}
	if _, isHelms := errors.AsType[refusal](err); isHelms { // the objects are sound, and only the note is lost
		return nil, nil
	}
	same := strings.NewReplacer()
	h := &hider{hide: func(string) string { return generatedWord }, ours: same, theirs: same}
	if blurred := h.objects(out.Objects, others); v.reach == nowhere && len(h.fields) > 0 {
		out.Objects, out.IsBlurred = blurred, true
	}
	return h.fields, err
}

// violations returns those in an error of helm's, and the first that is not about a value which kmt lacks.
func (j *job) violations(err error) (all []violation, fault *violation) {
	if err != nil {
		all = violationsIn(err.Error())
	}
	for _, v := range all {
		_, value := v.in(j.Values)
		isStray := strayKey().MatchString(v.message)
		if (isStray || !j.IsUnknown(manifest.Get[string](value))) && (!j.LacksValues || !v.isAboutAbsence()) {
			return all, &v
		}
	}
	return all, nil
}

func (j *job) failure(err error) error {
	if _, isHelms := errors.AsType[refusal](err); !isHelms {
		return err
	}
	message := j.secrets.redact(err.Error())
	if _, fault := j.violations(err); fault != nil {
		path, _ := fault.in(j.Values)
		return Failure{Message: message, Path: path}
	}
	if j.LacksValues || j.IsUnknown(message) {
		first, _, _ := strings.Cut(message, "\n")
		return Failure{IsKmts: true, Message: "helm fails without the values that kmt cannot have: " + first}
	}
	return Failure{Message: message}
}
