package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// IsRange reports whether a revision is a range of versions, and not the name of one.
func IsRange(revision string) bool {
	_, err := semver.NewConstraint(revision)
	return err == nil && strings.ContainsAny(revision, "*xX<>=~^|, ")
}

// isExact reports whether a chart's version can mean only one.
func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// Highest returns the version that is written just as wanted is, or else the highest in that range.
func Highest(versions []string, wanted string) (found string, _ error) {
	if wanted != "" && slices.Contains(versions, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range of them", wanted)
	}
	var highest, newest *semver.Version
	for _, name := range versions {
		v, err := semver.NewVersion(name)
		if err == nil && constraint.Check(v) && (highest == nil || v.GreaterThan(highest)) {
			highest = v
		}
		if err == nil && (newest == nil || v.GreaterThan(newest)) {
			newest = v
		}
	}
	switch {
	case highest != nil:
		return highest.Original(), nil
	case newest != nil:
		return "", fmt.Errorf("there is no such version; the highest is %s", newest.Original())
	}
	return "", fmt.Errorf("there is no version that matches %s", cmp.Or(wanted, "*"))
}
