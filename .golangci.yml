version: "2"
run:
  allow-serial-runners: true
  timeout: 30m
  build-tags: [tools, dist]
linters:
  default: standard
  enable: [bodyclose, errorlint, gochecknoinits, gocritic, lll, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      # A failed write to stderr has nowhere to be reported; data goes through checked writers.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (*os.File).Close, (io.Closer).Close, os.Remove, os.RemoveAll]
    lll:
      line-length: 120
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [artifact, artifacts, color, catalog, kustomize, organization, initialize, synchronize, normalize, analyze, authorization, unauthorized]
  exclusions:
    rules:
      # It is the only public way to kustomize's generators and transformers. docs/engine.md covers an upgrade.
      - {path: internal/kustomize/pipeline/, linters: [staticcheck], text: 'api/builtins" is deprecated'}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [kmt]
