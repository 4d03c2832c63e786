# Copy to .github/workflows/ in the repository of a component, here inventory.
# Each build is tried with every project's scenarios that touch it. On main, three jobs share the repository's own scenarios too, and the release waits for the gates.
name: release
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
env:
  STEPMESH_SERVER: https://stepmesh.example
  STEPMESH_PROJECT: shop
  STEPMESH_TOKEN: ${{ secrets.STEPMESH_TOKEN }}
  # Have the component put this in its spans, as service.version, and in its team's manifest.
  INVENTORY_VERSION: ${{ github.sha }}
jobs:
  touching:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with: {go-version: stable}
      - run: go install github.com/stepmesh/stepmesh/coordinator/cmd/stepmesh@latest
      # "branch" is the way in stepmesh.yaml that starts this checkout's build.
      - run: >-
          exec stepmesh run --stored --touching inventory --use inventory=branch
          --publish "$STEPMESH_SERVER" --format markdown:summary.md
      - if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        run: cat summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('summary.md') != '' && github.event_name == 'pull_request' }}
        run: gh pr comment "$PULL_REQUEST" --body-file summary.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
  scenarios:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with: {go-version: stable}
      - run: go install github.com/stepmesh/stepmesh/coordinator/cmd/stepmesh@latest
      # With exec, cancelling the job reaches Stepmesh, which then cleans up.
      - run: >-
          exec stepmesh run --shard ${{ matrix.shard }}/3 --publish "$STEPMESH_SERVER"
          --label "artifact=$GITHUB_SHA" --set "branch=$GITHUB_REF_NAME" --format junit:junit.xml
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: junit-${{ matrix.shard }}
          path: junit.xml
          overwrite: true
  release:
    needs: [touching, scenarios]
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with: {go-version: stable}
      - run: go install github.com/stepmesh/stepmesh/coordinator/cmd/stepmesh@latest
      - run: stepmesh gate --label "artifact=$GITHUB_SHA"
      - run: stepmesh gate --tested "inventory=$INVENTORY_VERSION"
      - run: echo "release here"
