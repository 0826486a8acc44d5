name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  nox:
    name: ${{ matrix.session }} on Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { session: tests, python: "3.11" }
          - { session: tests, python: "3.12" }
          - { session: tests, python: "3.13" }
          - { session: lint, python: "3.11" }
          - { session: docs, python: "3.11" }
          - { session: tutorials, python: "3.11" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install nox uv
      - run: python -m nox -s ${{ matrix.session }}
