name: Benchmark dashboard
on:
  push:
    branches: [main]
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: dashboard
jobs:
  asv:
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: actions/cache@v4
        with:
          path: asv_benchmarks/.asv/results
          key: asv-${{ github.sha }}
          restore-keys: asv-
      - run: python3 tools/dev.py asv machine --yes --machine github
      - run: python3 tools/dev.py asv run --machine github 'main^!'
      - run: python3 tools/dev.py asv publish
      - uses: actions/upload-pages-artifact@v3
        with:
          path: asv_benchmarks/.asv/html
      - uses: actions/deploy-pages@v4
