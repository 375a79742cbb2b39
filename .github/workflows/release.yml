# Builds and tests the wheel, the archive and the R package on each platform, and keeps them as
# the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          # CRAN has no R for Windows on ARM. setup-r installs an experimental build there, and
          # the packages that the tests need are compiled from source.
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    env:
      # The toolchain's host is the platform that scripts/build_packages.py builds for.
      RUSTUP_TOOLCHAIN: 1.95.0-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      # These include the test that seeded results have the same bits on every platform.
      - name: Run the tests that need only Rust
        run: cargo test --release --locked

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true

      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          working-directory: bindings/r
          install-pandoc: true

      - name: Build the packages
        run: |
          python -m pip install maturin==1.17.3 "ziglang==0.17.1; sys_platform == 'linux'"
          python scripts/build_packages.py

      - name: Test the packages
        run: python scripts/check_packages.py

      - name: Install the wheel and run case1 on glibc 2.17
        if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD:/survlab:ro" "quay.io/pypa/manylinux2014_$(uname -m)" sh -ec '
            /opt/python/cp313-cp313/bin/python -m venv /tmp/python
            /tmp/python/bin/pip install --no-deps /survlab/dist/*.whl
            /tmp/python/bin/survlab run /survlab/configs/case1.toml --reps 10 --out /tmp/case1'

      - uses: actions/upload-artifact@v6
        with:
          name: survlab-${{ matrix.target }}
          path: dist/
          if-no-files-found: error
