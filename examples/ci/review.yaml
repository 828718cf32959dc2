# Comments on each pull request with what it does to every app and overlay.
# Save it as .github/workflows/review.yaml, and set two repository variables:
#   KMT_URL     where you keep kmt's release archive for Linux on amd64
#   KMT_SHA256  that archive's checksum
name: Review rendered manifests

# Never pull_request_target: that would give a stranger's files a token that can write.
on: pull_request

permissions: {}

concurrency:
  group: kmt-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # This job reads the pull request, so it gets no secret and no right to write.
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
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
          kmt diff --base "origin/$GITHUB_BASE_REF" --enable-helm -o markdown >"$report" || code=$?
          if [ ! -s "$report" ]; then
            printf '### kmt diff: failed\n\nNothing was compared. See the log of the workflow.\n' >"$report"
          fi
          cat "$report" >>"$GITHUB_STEP_SUMMARY"
          # 1 only means that something changes.
          [ "$code" -le 1 ]

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kmt-report
          path: ${{ runner.temp }}/report.md
          overwrite: true

  # A fork's token cannot comment. Its report is on the summary page of the run.
  comment:
    needs: review
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      # There is no report if the review stopped early. The comment of an earlier push must still be replaced.
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: kmt-report

      - name: Post the comment, or update it
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ ! -s report.md ]; then
            printf '### kmt diff: failed\n\nThe review gave no report. See the log of the workflow.\n' >report.md
          fi
          issues=repos/$GITHUB_REPOSITORY/issues
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("### kmt diff"))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids##*$'\n'}" --field body=@report.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@report.md
          fi
