- id: kmt-check
  name: kmt check
  description: Build every root overlay, and find what the API server would refuse.
  language: golang
  entry: kmt check --all
  # Any file may be a generator's, and a deleted one can break a build too.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0 # the first with these names for stages

- id: kmt-check-files
  name: kmt check (plain manifests)
  description: Check changed files that are whole manifests. Name their directories with the files key.
  language: golang
  entry: kmt check
  files: \.(ya?ml|json)$
  exclude: (^|/)(kustomization\.ya?ml|Kustomization|\.kmt\.yaml|\.argocd-source(-[^/]*)?\.yaml)$
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0 # the first with these names for stages
