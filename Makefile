# BENCH picks benchmarks by name, as in: make bench BENCH=Diff
BENCH ?= .

.PHONY: build install tools test lint bench

build:
	go build -o bin/kmt ./cmd/kmt

install:
	go install ./cmd/kmt

tools:
	@for tool in kube-apiserver kustomize helm helm4; do hack/tool $$tool >/dev/null || exit; done

test: tools
	go test -count=1 -timeout 45m ./...

lint:
	"$$(hack/tool golangci-lint)" run
	go vet ./...

bench: build tools
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h
