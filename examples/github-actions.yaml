# Copy to .github/workflows/. Three jobs share the scenarios, and the release waits for the gate.
name: release
on:
  push:
    branches: [main]
permissions:
  contents: read
env:
  STEPMESH_SERVER: https://stepmesh.example
  STEPMESH_PROJECT: shop
  STEPMESH_TOKEN: ${{ secrets.STEPMESH_TOKEN }}
jobs:
  scenarios:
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
    needs: scenarios
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with: {go-version: stable}
      - run: go install github.com/stepmesh/stepmesh/coordinator/cmd/stepmesh@latest
      - run: stepmesh gate --label "artifact=$GITHUB_SHA"
      - run: echo "release here"
