# The tests on real Windows, macOS and Linux. Those that need a browser, a server or a host skip; .ci/run has them.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
        # The oldest and the newest.
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@v5
        with:
          # A test installs the first release from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install
        run: python -m pip install -e ".[test]"
      - name: Install the first release, for tests/releases
        # One of its dependencies has no wheels for the newest Python.
        if: matrix.python == '3.11'
        shell: bash
        env:
          STATEARK_TEST_FIRST_RELEASE: ${{ runner.temp }}/first-release
        run: |
          echo "STATEARK_TEST_FIRST_RELEASE=$STATEARK_TEST_FIRST_RELEASE" >>"$GITHUB_ENV"
          mkdir -p "$STATEARK_TEST_FIRST_RELEASE/source"
          git archive d458059 | (cd "$STATEARK_TEST_FIRST_RELEASE/source" && tar -xf -)
          cd "$STATEARK_TEST_FIRST_RELEASE"
          python -m venv --without-pip env
          python -m pip --python env install "./source[all]"
      - name: The demo
        run: stateark demo
      - name: Save and resume over stdio
        run: python .ci/round_trip.py
      - name: The tests
        run: python -m pytest -n auto
        env:
          # A runner's own nginx is not the one that the test is written for.
          STATEARK_TEST_NGINX: none
