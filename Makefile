# BENCH picks benchmarks by name, as in: make bench BENCH=Diff
BENCH ?= .

FUZZTIME ?= 2m

# TARGETS narrows make dist, as in: make dist TARGETS=linux_amd64,darwin_arm64
TARGETS ?=
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-g$$(git rev-parse --short HEAD))

.PHONY: build install tools test test-race test-dist record-compat lint fuzz bench pgo docs dist demo

# As a release is, it is linked statically, and so starts sooner.
build:
	CGO_ENABLED=0 go build -o bin/kmt ./cmd/kmt

install:
	go install ./cmd/kmt

tools:
	@for tool in kube-apiserver kube-controller-manager kustomize helm helm4 flux argocd redis-server registry jsonnet actionlint; \
		do hack/tool $$tool >/dev/null || exit; done

# With the profile, every dependency of cmd/kmt would be compiled a second time.
test: tools
	go run -pgo=off -tags tools ./hack/gotest -count=1 -pgo=off -timeout 45m ./...

# The packages that have tests, and that use locks or start goroutines.
RACE_PACKAGES = $(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{join .Imports " "}} {{end}}' ./internal/... | \
	awk '/ (sync|sync\/atomic|kmt\/internal\/(parallel|memo)) / { print $$1 }')
# The tests in which kmt works on many overlays or objects at once.
RACE_TESTS = ^TestScript$$/^(all|argocd|cache|check|cluster|flux|helm|list|review)$$|^TestBuildAllKeepsSchemasApart$$|^TestAFaultIsOutlastedOrReported$$

test-race: tools
	CGO_ENABLED=1 go test -count=1 -pgo=off -timeout 45m -short -race $(or $(RACE_PACKAGES),$(error no package to test))
	go test -count=1 -pgo=off -timeout 45m ./test -run '$(RACE_TESTS)' -race-kmt

# Slow unless the build cache is warm for a release's settings, as .ci/run arranges.
test-dist: tools
	go test -count=1 -timeout 45m -tags dist ./test -run '^TestDist'

# Records what a release does, for TestCompat, as in: make record-compat RELEASE=v1.0.0 BINARY=bin/kmt-v1.0.0
record-compat: tools
	go test -count=1 -pgo=off -tags tools ./test -run '^TestRecordRelease$$' -v \
		-release '$(RELEASE)' -release-binary '$(abspath $(BINARY))'

lint:
	"$$(hack/tool golangci-lint)" run
	go vet -pgo=off ./...
	cd test/fluxoracle && "$$(../../hack/tool golangci-lint)" run && go vet ./...

bench: build tools
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h

pgo:
	hack/pgo

fuzz:
	@go test -list '^Fuzz' ./internal/... | awk '/^Fuzz/ { names = names " " $$1 } /^ok/ && names { print $$2, names; names = "" }' | \
		while read -r package names; do for name in $$names; do \
			go test $$package -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; \
		done; done

docs:
	go test -count=1 ./test -run '^TestReference$$' -update

dist:
	sed '$(if $(TARGETS),s/^\( *targets:\).*/\1 [$(TARGETS)]/)' .goreleaser.yaml | \
		VERSION='$(VERSION)' SOURCE_DATE_EPOCH=$$(git log -1 --format=%ct) \
		"$$(hack/tool goreleaser)" release --snapshot --clean --timeout 2h --config -

demo: build
	@hack/demo
