# A pull request brings the rules for its changes in a file of its own under rules/changes: `journeys review` writes it.
# After a release, start this workflow by hand on the main branch, and apply its prune.patch to delete what has shipped.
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
        with:
          # --base reads the rules of the branch that a pull request goes into.
          fetch-depth: 0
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
      - name: Compare
        run: |
          if [ -n "$GITHUB_BASE_REF" ]; then
            journeys compare prod edge --wait-for 10m --base "origin/$GITHUB_BASE_REF"
          elif [ "$GITHUB_REF_NAME" != "$MAIN" ]; then
            journeys compare prod edge --wait-for 10m --base "origin/$MAIN"
          else
            journeys compare prod edge --wait-for 10m --prune || status=$?
            if ! git diff --quiet -- '*.differences'; then
              git diff -- '*.differences' > .artifacts/journeys/prune.patch
              echo "::error::Some rules are stale. To delete them, apply prune.patch from the artifacts."
              exit "${status:-1}"
            fi
            exit "${status:-0}"
          fi
        env:
          MAIN: ${{ github.event.repository.default_branch }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: journeys-report
          path: |
            .artifacts/journeys
            !.artifacts/journeys/.kept
          include-hidden-files: true
