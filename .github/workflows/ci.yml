name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  # The packages that .ci/install-tools names are Debian's.
  linux:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95-bookworm
      # The tests of a full disk and of the remote start sandboxes of their own.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y python3-pip
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup toolchain install --profile minimal --component clippy,rustfmt "$RUSTUP_TOOLCHAIN"
      - run: .ci/run

  windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: .ci/install-tools
      - run: cargo test --all-features
        env:
          KILN_REQUIRE_TOOLS: "1"

  # No registry has DXC for macOS, so the tests that need a compiler skip.
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: cargo test --all-features

  extension:
    needs: [linux]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci && npm run package
        working-directory: editors/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: kiln-vscode
          path: editors/vscode/kiln.vsix

  package:
    needs: [linux, windows, macos]
    strategy:
      matrix:
        os: [ubuntu-24.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: cargo build --locked --release --features remote -p kiln-cli -p kiln-c
      - run: cmake -D PREFIX=kiln -D BUILT=target/release -P cmake/install.cmake
      - run: cp -r README.md CHANGELOG.md LICENSE-* cmake docs kiln
      - run: kiln/bin/kiln check examples/pbr
      # An artifact does not keep the permission to execute, and a tar file does.
      - run: tar -czf "kiln-$RUNNER_OS-$RUNNER_ARCH.tar.gz" kiln
      - uses: actions/upload-artifact@v4
        with:
          name: kiln-${{ runner.os }}-${{ runner.arch }}
          path: kiln-*.tar.gz
