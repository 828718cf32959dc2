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
      ignore-rules: [color, catalog, kustomize, organization, initialize, synchronize, normalize, analyze, authorization, unauthorized]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [kmt]
