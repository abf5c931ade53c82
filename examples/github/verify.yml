# Copy this to .github/workflows/. docs/maintainers.md has the inputs and outputs.
name: assay

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false

      # Name the repository that you have assay from, and a commit of it.
      - uses: OWNER/assay@COMMIT
        id: assay
        with:
          checks: npm test
          flags: --max-time 25m

      # The pull request's author can download an artifact, so a record with held-out checks is not uploaded.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.assay.outputs.held-out == 'false' }}
        with:
          name: assay-record
          path: ${{ steps.assay.outputs.record }}
          include-hidden-files: true
