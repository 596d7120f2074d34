# Before the first push, set Settings > Pages > Build and deployment > Source to "GitHub Actions".
name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # a test installs from this clone by its git URL
      - uses: astral-sh/setup-uv@v10.1.0  # it has no tags for major versions
        with:
          python-version: "3.11"
      - id: pages
        uses: actions/configure-pages@v6
        continue-on-error: true  # without Pages the tests still run, on a site with no address
      - run: .ci/run --all
        env:
          ORDQ_BOOK_URL: ${{ steps.pages.outputs.base_url }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write  # for the branch "notebooks"
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: github-pages
          path: _build
      - name: Publish the chapters for Colab and Binder
        run: |
          tar -xf _build/artifact.tar -C _build
          .ci/publish-notebooks _build
