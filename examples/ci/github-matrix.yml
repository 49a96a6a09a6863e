# One crawl split over four runners, then one verdict. Copy it to .github/workflows/.
# It builds journeys from this checkout. In another repository, install it as the workflow from `journeys init` does.
name: Compare prod and edge

on: [pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - run: cargo install --locked --path . && journeys browser install
      # Ubuntu 24.04 forbids what Chrome's sandbox needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # A shard sees only its own pages, so neither its exit 1 nor its summary is the verdict.
      - run: |
          unset GITHUB_STEP_SUMMARY
          journeys compare prod edge --crawl --shard "$K/$N" --artifacts "shard-$K" || [ $? -eq 1 ]
        env:
          K: ${{ matrix.shard }}
          N: ${{ strategy.job-total }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard-${{ matrix.shard }}
            !shard-${{ matrix.shard }}/.kept
          include-hidden-files: true

  verdict:
    needs: shard
    # Also after a shard broke: merge names it and exits 3.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - run: cargo install --locked --path .
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
      - run: journeys merge shard-* ${GITHUB_BASE_REF:+--base "origin/$GITHUB_BASE_REF"}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: journeys-report
          path: .artifacts/journeys
          include-hidden-files: true
