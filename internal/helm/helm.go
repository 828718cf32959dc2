// Package helm renders charts with the user's helm program. A render repeats, contacts no host, and shows no Secret.
package helm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"runtime"
	"time"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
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
	// KubeVersion, if set, takes the place of the user's. ReleaseAPIs add to theirs.
	KubeVersion string
	ReleaseAPIs []string
	// ClusterAPIs are those of its cluster's CRDs.
	ClusterAPIs []string
	// KnowsOldAPIs adds every version that a built-in group has ever had, as helm template does.
	KnowsOldAPIs           bool
	SkipsSchema, IsUpgrade bool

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
	// shapes has a pattern for each of those. They are not fit to show.
	shapes map[string]string
	// IsBlurred says that those could not be fixed one call at a time, so that one may hide a change.
	IsBlurred bool
	// LooksUp says that a template calls lookup, which finds nothing here.
	LooksUp bool
	// AsksForAPIs says that it may depend on the cluster's, and LacksAPIs that it does depend on some that are unknown.
	// Those are likely to be of the groups in Lacks, and perhaps of those in MayLack. Withheld differs wherever what they
	// would add does, and is "" if that is nothing. A release that has failed has these too.
	AsksForAPIs, LacksAPIs bool
	Lacks, MayLack         []string
	Withheld               string
	// CannotUpgrade says that it is rendered as an install, because an upgrade needs what lookup would find.
	CannotUpgrade bool
	// Secret are the templates of the objects that only a Secret's real value brings. They are hidden whole.
	Secret []string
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
