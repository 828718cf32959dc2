# make dist reads this. It publishes nothing: all that it makes is left in dist/.
version: 2
project_name: kmt

env: [CGO_ENABLED=0]

before:
  hooks:
    - go run -trimpath -tags tools ./hack/extras bin/extras

builds:
  - main: ./cmd/kmt
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X kmt/internal/cli.version=v{{ .Version }}"]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"

snapshot:
  # make passes the version and date, because goreleaser reads nothing from a clone that has no remote.
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*
      - docs/*.md
      - schemas/*.schema.json
      - examples/**/*
      - {src: bin/extras/man/*, dst: man}
      - {src: bin/extras/completions/*, dst: completions}

checksum:
  name_template: checksums.txt

krews:
  - short_description: See what an edit to manifests will really do
    description: |
      Diffs a kustomization against a cluster, another overlay or a git revision,
      pairing generated ConfigMaps and Secrets. Also builds, checks and sorts manifests.
    url_template: '{{ envOrDefault "DOWNLOAD_URL" "https://example.invalid" }}/{{ .ArtifactName }}'
    skip_upload: true
    # goreleaser writes no manifest unless an index is named.
    repository: {owner: none, name: none}

release:
  disable: true
changelog:
  disable: true
