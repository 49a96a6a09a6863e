name: journeys
description: Compares two deployments of a website, and fails on every difference that no rule explains

inputs:
  baseline:
    description: "The site that visitors have now: a name from journeys.toml, a URL or a folder"
    default: prod
  target:
    description: The site that is about to be released
    default: edge
  base:
    description: A git revision, fetched if need be. Stale rules that it has already do not fail; with none, they all do
    default: ${{ github.event.pull_request.base.sha }}
  args:
    description: More arguments for `journeys compare`, separated by spaces or line breaks. Quotes are not interpreted
    default: ""
  sha256:
    description: The digest that the release's archive must have. The default is the one that the release lists
    default: ""
  artifact-name:
    description: The name of the uploaded report, which must be unique within a workflow run
    default: journeys-report

runs:
  using: composite
  steps:
    - id: journeys
      shell: bash
      env:
        JOURNEYS_SHA256: ${{ inputs.sha256 }}
      run: echo "key=$("$GITHUB_ACTION_PATH/scripts/install" --key)" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.journeys.outputs.key }}
        path: ${{ runner.temp }}/journeys

    - name: Install journeys and its browser
      shell: bash
      env:
        JOURNEYS_REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
        JOURNEYS_REVISION: ${{ github.action_ref }}
        JOURNEYS_SHA256: ${{ inputs.sha256 }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/install" "$RUNNER_TEMP/journeys"
        echo "$RUNNER_TEMP/journeys/bin" >> "$GITHUB_PATH"
        "$RUNNER_TEMP/journeys/bin/journeys" browser install
        # Ubuntu 24.04 forbids what Chrome's sandbox needs.
        if [[ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]]; then
          sudo sysctl -q kernel.apparmor_restrict_unprivileged_userns=0
        fi

    # Saved now, as a job whose comparison fails saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.journeys.outputs.key }}
        path: ${{ runner.temp }}/journeys

    - name: Compare
      shell: bash
      env:
        BASELINE: ${{ inputs.baseline }}
        TARGET: ${{ inputs.target }}
        BASE: ${{ inputs.base }}
        ARGS: ${{ inputs.args }}
      run: |
        read -r -a arguments <<< "${ARGS//$'\n'/ }"
        if [[ -n $BASE && $ARGS != *--base* ]] && git rev-parse --git-dir > /dev/null 2>&1; then
          if git cat-file -e "$BASE^{commit}" 2> /dev/null; then
            arguments+=(--base "$BASE")
          elif git fetch --quiet --no-tags origin "$BASE"; then
            arguments+=(--base FETCH_HEAD)
          else
            echo "::warning::The base revision could not be fetched, so every stale rule fails."
          fi
        fi
        journeys compare "$BASELINE" "$TARGET" ${arguments[@]+"${arguments[@]}"}

    - name: Upload the report
      if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: |
          .artifacts/journeys
          !.artifacts/journeys/.kept
        include-hidden-files: true
