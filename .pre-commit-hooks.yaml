- id: kmt-check
  name: kmt check
  description: Build every root overlay, and find what the API server would refuse.
  language: golang
  entry: kmt check --all
  # Any file may be a generator's, and a deleted one can break a build too.
  always_run: true
  pass_filenames: false

- id: kmt-check-files
  name: kmt check (plain manifests)
  description: Check changed files that are whole manifests. Name their directories with the files key.
  language: golang
  entry: kmt check
  files: \.(ya?ml|json)$
  require_serial: true
