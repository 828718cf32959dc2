package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/source"
)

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
	apis    apis
	// reaches are those that the release has a use for, the widest first.
	reaches []reach
}

// Render takes the fetcher for what the chart's schemas refer to. It may return an Output beside an error.
func (r *Renderer) Render(ctx context.Context, fetcher *source.Fetcher, release Release) (*Output, error) {
	j := &job{Renderer: r, Release: release, ctx: ctx, schemas: r.schemasOf(ctx, fetcher, release.Chart)}
	version := cmp.Or(release.KubeVersion, r.KubeVersion)
	if strings.Count(version, ".") == 1 { // a chart may compare all three parts
		version += ".0"
	}
	j.IsUpgrade = j.IsUpgrade && j.Chart.TellsUpgrades()
	j.flags = append(integerFlags(release.Values), "--values=-", "--include-crds", "--kube-version="+version)
	j.apis = j.findAPIs(version)
	var unknown []string
	mask.EachText(release.Values, func(text string) {
		if release.IsUnknown(text) {
			unknown = append(unknown, text)
		}
	})
	slices.Sort(unknown)
	inputs := fmt.Sprintf("%#v", []any{
		j.Chart.id, j.Name, j.Namespace, j.Values, j.flags, j.schemas.skipped, j.SkipsSchema, j.IsUpgrade,
		j.LacksValues, unknown, j.apis,
	})
	return r.outputs.Get(outputKey{sha256.Sum256([]byte(inputs)), release.Vault}, j.render)
}

func (j *job) render() (*Output, error) {
	j.secrets = secretsIn(form{j.Name, cmp.Or(j.Namespace, "default"), j.Values}, j.Vault)
	j.reaches = j.findReaches()
	v, objects, err := j.first(j.SkipsSchema)
	if violations, fault := j.violations(err); violations != nil && fault == nil {
		v, objects, err = j.first(true)
	}
	if isRefusal(err) && j.IsUpgrade && j.Chart.usage().looksUp { // an upgrade may need what the install has made
		j.IsUpgrade = false
		out, err := j.render()
		out.CannotUpgrade = true
		return out, err
	}
	out := &Output{Objects: objects, Unvalidated: j.schemas.skipped, AsksForAPIs: j.apis.present != nil}
	v.skipsSchema = true
	var generated map[int][]generatedField
	if err == nil {
		err = j.findWithheld(v, out)
	} else if isRefusal(err) && violationsIn(err.Error()) == nil && j.failsForAPIs(out) {
		first, _, _ := strings.Cut(j.secrets.redact(err.Error()), "\n")
		return out, Failure{
			IsKmts: true, Message: "its chart needs a CRD that no app defines; see --helm-api-versions: " + first,
		}
	}
	if err == nil {
		generated, err = j.findGenerated(v, out)
	}
	if err != nil {
		return out, j.failure(err)
	}
	if err := j.hideSecrets(v, out); err != nil {
		return out, err
	}
	out.nameGenerated(generated)
	return out, nil
}

func (j *job) findReaches() (reaches []reach) {
	hasVaryingText := j.Chart.usage().otherFilesVary // a template may give it to tpl
	mask.EachText(j.secrets.real.values, func(text string) {
		hasVaryingText = hasVaryingText || varies(callsIn([]byte(text)))
	})
	if hasVaryingText {
		reaches = append(reaches, everywhere)
	}
	if j.Chart.usage().needsFixing {
		reaches = append(reaches, inTemplates)
	}
	return append(reaches, nowhere)
}

// first renders the variant with the widest reach that works. If none does, the error is that of the chart as it is.
func (j *job) first(skipsSchema bool) (v variant, objects []Object, err error) {
	for _, reach := range j.reaches {
		v = variant{reach: reach, skipsSchema: skipsSchema}
		objects, err = j.run(v, j.secrets.real)
		if err == nil && !showsReplacement(objects) || err != nil && (!isRefusal(err) || violationsIn(err.Error()) != nil) {
			break
		}
	}
	return v, objects, err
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

// findWithheld renders again with all that the chart asks about, since a cluster may have what no app defines.
func (j *job) findWithheld(v variant, out *Output) error {
	if !out.AsksForAPIs {
		return nil
	}
	v.hasAllAPIs = true
	others, err := j.run(v, j.secrets.real)
	added := differences(others, out.Objects)
	if isRefusal(err) {
		added, err = []string{err.Error()}, nil
	}
	if err == nil && (added != nil || !reflect.DeepEqual(others, out.Objects)) {
		j.noteLack(out, others)
	}
	if added != nil {
		out.Withheld = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(added, ""))))
	}
	return err
}

// failsForAPIs takes a release that has failed.
func (j *job) failsForAPIs(out *Output) bool {
	if out.AsksForAPIs {
		others, err := j.run(variant{reach: j.reaches[0], skipsSchema: true, hasAllAPIs: true}, j.secrets.real)
		if err == nil {
			j.noteLack(out, others)
		}
	}
	return out.LacksAPIs
}

// noteLack takes the objects that the chart renders with every API.
func (j *job) noteLack(out *Output, others []Object) {
	var apis []string
	for _, o := range others {
		if !slices.ContainsFunc(out.Objects, func(own Object) bool { return reflect.DeepEqual(own, o) }) {
			apis = append(apis, j.secrets.redact(o.GetAPIVersion()))
		}
	}
	out.LacksAPIs, out.Lacks, out.MayLack = true, GroupsOf(j.apis.unknown(apis)), GroupsOf(j.apis.named)
}

// findGenerated renders again with other results for the calls, and returns the fields that differ. It also finds out
// whether lookup is called.
func (j *job) findGenerated(v variant, out *Output) (map[int][]generatedField, error) {
	usage, widest := j.Chart.usage(), j.reaches[0]
	mayVary := usage.varies || widest == everywhere
	if !mayVary && !usage.looksUp {
		return nil, nil
	}
	v.trapsLookup = usage.looksUp
	again := func(isOther bool) ([]Object, error) {
		v.isOther = isOther
		return j.run(v, j.secrets.real)
	}
	others, err := again(true)
	if err != nil && strings.Contains(err.Error(), lookupCaught) {
		out.LooksUp, v.trapsLookup, others, err = true, false, out.Objects, nil
		if mayVary {
			others, err = again(true)
		}
	}
	if isRefusal(err) { // the objects are sound, and only the note is lost
		others, err = out.Objects, nil
	}
	generated := generatedFields(out.Objects, others)
	if err == nil && v.reach != widest { // some calls have their real results
		unfixed := blurrer()
		others, err = again(false)
		out.Objects = unfixed.objects(out.Objects, others)
		out.IsBlurred = len(unfixed.fields) > 0
	}
	return generated, err
}

func (j *job) hideSecrets(v variant, out *Output) error {
	if len(j.secrets.decoys) == 0 || j.ShowSecrets {
		return nil
	}
	decoys, err := j.run(v, j.secrets.decoy)
	if isRefusal(err) {
		return Failure{IsKmts: true, Message: "its chart takes only the real values of its Secrets, so kmt " +
			"cannot tell where those land; kmt render and --show-secrets do without"}
	}
	h := j.secrets.hider(j.Vault, j.Chart)
	out.Objects = h.objects(out.Objects, decoys)
	out.Secret = h.alone
	return err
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
	if !isRefusal(err) {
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
