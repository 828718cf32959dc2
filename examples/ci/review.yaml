# Comments on each pull request with what it does to every app and overlay, and fails if it brings an error.
# Save it as .github/workflows/review.yaml, and set two repository variables:
#   KMT_URL     where you keep kmt's release archive for Linux on amd64
#   KMT_SHA256  that archive's checksum
# If the repository has code scanning, set KMT_CODE_SCANNING to true as well.
name: Review rendered manifests

# Never pull_request_target: that would give a stranger's files a token that can write.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # an edit can change the base branch
  merge_group:

permissions: {}

concurrency:
  group: kmt-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  # Make this job a required check. It reads the pull request, so it gets no secret and no permission to write.
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install kmt
        working-directory: ${{ runner.temp }}
        env:
          KMT_URL: ${{ vars.KMT_URL }}
          KMT_SHA256: ${{ vars.KMT_SHA256 }}
        run: |
          curl --fail --silent --show-error --location --output kmt.tar.gz "$KMT_URL"
          echo "$KMT_SHA256  kmt.tar.gz" | sha256sum --check
          mkdir bin
          tar -xzf kmt.tar.gz -C bin kmt
          echo "$PWD/bin" >>"$GITHUB_PATH"

      # A cache cannot be updated, so each run saves its own, and starts from the last.
      - name: Keep downloads
        uses: actions/cache@v4
        with:
          path: ~/.cache/kmt
          key: kmt-${{ github.run_id }}
          restore-keys: kmt-

      - name: Compare with the base branch
        timeout-minutes: 15 # less than the job's, so that a slow run counts as failed and not as cancelled
        run: |
          report=$RUNNER_TEMP/report.md
          code=0
          kmt diff --base "$BASE" --check --enable-helm -o markdown --max-bytes 65000 >"$report" || code=$?
          if [ ! -s "$report" ]; then
            printf '### kmt diff: failed\n\nNothing was compared. See the log of the workflow.\n' >"$report"
          fi
          cat "$report" >>"$GITHUB_STEP_SUMMARY"
          # 1 only means that something changes.
          [ "$code" -le 1 ]

      # The step above has the verdict. This one shows the new findings beside their lines.
      - name: Annotate the new findings
        if: ${{ !cancelled() }}
        timeout-minutes: 10
        env:
          CODE_SCANNING: ${{ vars.KMT_CODE_SCANNING }}
        run: |
          check() { kmt check --base "$BASE" --new --enable-helm "$@" || true; }
          check -o github
          if [ "$CODE_SCANNING" = true ]; then
            check -o sarif >"$RUNNER_TEMP/findings.sarif"
          fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kmt-report
          path: |
            ${{ runner.temp }}/report.md
            ${{ runner.temp }}/findings.sarif
          overwrite: true

  # A fork's token cannot comment. Its report is on the summary page of the run.
  comment:
    needs: review
    # Even after a cancelled review, the comment of an earlier push must be replaced.
    if: ${{ always() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      # There is no report if the review stopped early.
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: kmt-report

      - name: Post the comment, or update it
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          # After a later push, the comment is that run's to write.
          head=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER" --jq .head.sha)
          if [ "$head" != "$COMMIT" ]; then
            exit 0
          fi
          if [ ! -s report.md ]; then
            printf '### kmt diff: failed\n\nThe review gave no report. See the log of the workflow.\n' >report.md
          fi
          # GitHub runs no workflow for a push that has merge conflicts, so the comment says what it is about.
          printf '\nThis is for commit %s.\n' "$COMMIT" >>report.md
          issues=repos/$GITHUB_REPOSITORY/issues
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("### kmt diff"))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids##*$'\n'}" --field body=@report.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@report.md
          fi

  code-scanning:
    needs: review
    if: ${{ !cancelled() && vars.KMT_CODE_SCANNING == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: kmt-report

      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: findings.sarif
          category: kmt
