package check

import (
	"slices"
	"strconv"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// An address is a word in a text that may be the DNS name of a Service.
type address struct {
	name, namespace string
	// isFull is set for NAME.NAMESPACE.svc, and isAlone if the text has nothing else but a port.
	isFull, isAlone bool
	// isCalledHost is set for one that follows host=.
	isCalledHost bool
	scheme       string
	port         int64
}

// addressesIn finds the words that have the name of a Service where a DNS name would. It passes over comments.
func addressesIn(text string, isService func(name string) bool) (found []address) {
	_, text = cutFlag(text)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for start, end := 0, 0; start < len(line); start = end + 1 {
			end = start
			for end < len(line) && isWordByte(line[end]) {
				end++
			}
			a, isName := parseHost(line[start:end])
			if isService(a.namespace) && !isService(a.name) && !a.isFull && podOfStatefulSet().MatchString(a.name) {
				a.name, a.namespace = a.namespace, ""
			}
			before := line[:start]
			if !isName || !isService(a.name) || strings.HasSuffix(before, "/") && !strings.HasSuffix(before, "//") {
				continue
			}
			if scheme, isURL := strings.CutSuffix(before, "://"); isURL {
				a.scheme = scheme[strings.LastIndexFunc(scheme, func(r rune) bool { return !isWordByte(byte(r)) })+1:]
			}
			if a.scheme != "" && strings.Contains(text, "upstream "+a.name+" ") { // nginx has a name of its own
				continue
			}
			rest := line[end:]
			a.isCalledHost = strings.HasSuffix(strings.ToLower(before), "host=")
			if strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, " ") {
				digits := rest[1:]
				rest = strings.TrimLeft(digits, "0123456789")
				a.port, _ = strconv.ParseInt(digits[:len(digits)-len(rest)], 10, 32) // no port is 0
			}
			a.isAlone = line == text && start == 0 && rest == ""
			found = append(found, a)
		}
	}
	return found
}

var podOfStatefulSet = memo.Regexp(`-\d+$`)

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '-' || b == '.' || b == '_'
}

// parseHost reads NAME, NAME.NAMESPACE, or NAME.NAMESPACE.svc with a pod before it or a domain after it.
func parseHost(word string) (a address, isName bool) {
	if strings.Count(word, ".") < 2 {
		a.name, a.namespace, _ = strings.Cut(word, ".")
		return a, word != ""
	}
	labels := strings.Split(word, ".")
	if i := slices.Index(labels[2:], "svc"); i >= 0 {
		return address{name: labels[i], namespace: labels[i+1], isFull: true}, true
	}
	return a, false
}

// storageSchemes start URLs whose first word is no host.
var storageSchemes = []string{"s3", "s3a", "gs", "az", "azblob", "file", "pvc", "docker", "oci", "vault", "op", "hf"}

// isHost reports whether the word is used as the address of a Service, and does not merely spell its name.
func (a address) isHost(s site, service *lineage) bool {
	if a.isFull {
		return s.isValue()
	}
	if s.role != custom && s.role != setting || s.ends("image", "vhost") || slices.Contains(storageSchemes, a.scheme) {
		return false
	}
	if a.port != 0 {
		for _, port := range manifest.Find[int64](service.Fields(), nil, "spec/ports/port") {
			if port == a.port {
				return true
			}
		}
	}
	return a.scheme != "" || a.isCalledHost ||
		a.isAlone && s.ends("host", "addr", "address", "endpoint", "url", "upstream", "dns", "broker")
}
