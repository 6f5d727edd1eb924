name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.9", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Some tests take the first release from history.
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Allow the namespaces that the real clients and the script sandbox run in
        if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq && sudo apt-get install -qq -y bubblewrap
          echo SINGULAR_TEST_REQUIRE_CLIENTS=1 >> "$GITHUB_ENV"
      - if: runner.os != 'Windows'
        run: python tools/check --slow ${{ matrix.python == '3.9' && '--archive' || '--coverage' }}
      # The suite's fixtures need POSIX, so Windows gets the checks, the portable tests and a run of the archive.
      - if: runner.os == 'Windows'
        run: |
          python tools/check tests/skills/test_frontmatter.py tests/skills/test_globs.py tests/system/test_quick_json.py
          python plugin/singular.pyz route --folder docs/examples/skills "write a blameless postmortem" | grep postmortem-writing
