name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # The real terrains are not part of the project.
      - run: .ci/run --no-data
      - run: cargo clippy --locked --no-default-features -- -D warnings

  render:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
        shell: bash
      - run: cargo build --release --locked
      # These runners have a software or a virtual adapter, for DirectX 12 and for Metal.
      - run: |
          target/release/terrafan render -o demo.png --size 640x360 --strict --stats stats.json
          cat stats.json
          target/release/terrafan verify --size 640x360 --strict
        shell: bash
