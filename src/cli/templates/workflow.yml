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
    runs-on: ubuntu-24.04
    env:
      JOURNEYS_REPOSITORY: ${{ vars.JOURNEYS_REPOSITORY }}
      JOURNEYS_REVISION: ${{ vars.JOURNEYS_REVISION || 'vVERSION' }}
      JOURNEYS_SHA256: ${{ vars.JOURNEYS_SHA256 }}
    steps:
      - uses: actions/checkout@v6
        with:
          # --base reads the rules of the branch that a pull request goes into.
          fetch-depth: 0
      # journeys is in no package registry, where that name may be anyone's. It comes from its own repository.
      - name: Fetch journeys
        id: journeys
        run: |
          if [ -z "$JOURNEYS_REPOSITORY" ]; then
            echo "::error::Set the Actions variable JOURNEYS_REPOSITORY to the Git URL that you got journeys from."
            exit 1
          fi
          git clone --quiet --no-checkout -- "$JOURNEYS_REPOSITORY" "$RUNNER_TEMP/source"
          git -C "$RUNNER_TEMP/source" checkout --quiet "$JOURNEYS_REVISION" --
          echo "key=$("$RUNNER_TEMP/source/scripts/install" --key)" >> "$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache/restore@v5
        with:
          key: ${{ steps.journeys.outputs.key }}
          path: ${{ runner.temp }}/journeys
      # The release's binary if there is one, and otherwise a build.
      - name: Install journeys
        run: |
          "$RUNNER_TEMP/source/scripts/install" "$RUNNER_TEMP/journeys"
          echo "$RUNNER_TEMP/journeys/bin" >> "$GITHUB_PATH"
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          key: ${{ steps.journeys.outputs.key }}
          path: ${{ runner.temp }}/journeys
      - run: journeys browser install
      # Ubuntu 24.04 forbids what Chrome's sandbox needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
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
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: journeys-report
          path: |
            .artifacts/journeys
            !.artifacts/journeys/.kept
          include-hidden-files: true
