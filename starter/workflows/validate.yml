# Checks main and every type as their users will get them.
# Set the repository variable WOPAL_SOURCE to the git URL from which you installed wopal, with #<commit> to pin it.
name: validate

on:
  pull_request:
  push:
    branches: [main, "type/**"]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # A type is composed with main, which needs every branch and the whole history.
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
      - name: Validate the ontology
        run: wopal ontology validate
