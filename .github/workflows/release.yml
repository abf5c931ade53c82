# Publishes the commit of a tag such as v0.1.0. CONTRIBUTING.md has the steps.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      contents: write
      id-token: write # npm trusts this workflow by its identity, so there is no token to keep
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: The tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci --ignore-scripts
      - name: No package has a known fault, bundled ones included
        run: npm audit --include=dev
      - name: Pack
        run: npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" && npm pack
      - run: npm publish ./assay-agent-*.tgz --provenance --access public
      - run: gh release create "$GITHUB_REF_NAME" ./assay-agent-*.tgz --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
