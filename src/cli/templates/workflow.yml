name: journeys
on:
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      # journeys is not on crates.io, where that name may be anyone's. It is built from its own repository.
      - name: Install journeys
        env:
          REPOSITORY: ${{ vars.JOURNEYS_REPOSITORY }}
          REVISION: ${{ vars.JOURNEYS_REVISION || 'vVERSION' }}
        run: |
          if [ -z "$REPOSITORY" ]; then
            echo "::error::Set the Actions variable JOURNEYS_REPOSITORY to the Git URL that you got journeys from."
            exit 1
          fi
          git clone --quiet --no-checkout -- "$REPOSITORY" "$RUNNER_TEMP/journeys"
          git -C "$RUNNER_TEMP/journeys" checkout --quiet "$REVISION" --
          rustup toolchain install RUST_RELEASE --profile minimal --no-self-update
          cargo +RUST_RELEASE install --locked --path "$RUNNER_TEMP/journeys"
      - run: journeys browser install
      # Build or deploy the edge site here.
      - run: journeys compare prod edge --wait-for 10m
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: journeys-report
          path: |
            .artifacts/journeys
            !.artifacts/journeys/.kept
          include-hidden-files: true
