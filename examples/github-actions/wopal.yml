# Copy to .github/workflows/ in the repository that holds the manifest and wopal.lock.
# Set the repository variable WOPAL_SOURCE to the git URL from which you installed wopal, with #<commit> to pin it.
name: wopal

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wopal:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install wopal
        env:
          WOPAL_SOURCE: ${{ vars.WOPAL_SOURCE }}
        run: |
          : "${WOPAL_SOURCE:?set this repository variable to the git URL of wopal}"
          npm install --global --allow-git=all --install-links "git+$WOPAL_SOURCE"

      # The runner first becomes a machine that is up to date with the base, so the plan holds only this change.
      - name: Plan the pull request
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          proposed=$(git rev-parse HEAD)
          git checkout --quiet "$BASE"
          wopal apply --yes --frozen > /dev/null || echo "::warning::The base did not apply in full, so the plan shows more than this change."
          git checkout --quiet --force "$proposed"
          status=0
          wopal plan --frozen --diff --fail-on-blocked | tee "$RUNNER_TEMP/plan" || status=$?
          sed 's/^/    /' "$RUNNER_TEMP/plan" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      # With no --yes this is a preview. It exits with 2 when a pin would move, and the failed run is the alert.
      - name: Look for upstream updates
        if: github.event_name == 'schedule'
        run: |
          wopal apply --yes --frozen > /dev/null || echo "::warning::The manifest did not apply in full."
          status=0
          wopal ontology update --detailed-exitcode | tee "$RUNNER_TEMP/plan" || status=$?
          sed 's/^/    /' "$RUNNER_TEMP/plan" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
