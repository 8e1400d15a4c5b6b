name: Real RKE2
on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"
permissions:
  contents: read
env:
  FIRST: v1.34
  NEXT: v1.35
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y musl-tools && rustup target add x86_64-unknown-linux-musl
      - run: cargo build --locked --release --target x86_64-unknown-linux-musl
      - run: sudo ci/end-to-end.sh --this-machine-is-spare target/x86_64-unknown-linux-musl/release/rke2-install "$FIRST" "$NEXT"
  # It has no server to join.
  windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path .
      - run: rke2-install --channel $env:FIRST
      - run: rke2-install upgrade --channel $env:NEXT
      - run: rke2-install rollback
      - run: rke2-install verify
      - run: rke2-install uninstall --yes
