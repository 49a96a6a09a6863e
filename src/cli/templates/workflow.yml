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
      - run: cargo install journeys --locked --version VERSION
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
