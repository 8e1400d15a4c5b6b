name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    container:
      image: rust:1-bookworm
      # The rigs boot containers of their own.
      options: --privileged --cgroupns=host --volume /sys/fs/cgroup:/sys/fs/cgroup
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD" && rustup component add clippy rustfmt
      - run: .ci/run all
  windows:
    strategy:
      matrix:
        system: [windows-2022, windows-2025]
    runs-on: ${{ matrix.system }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: cargo test --locked
      - name: What Wine cannot show
        run: cargo test --locked --test windows_server -- --test-threads 1
        env:
          RKE2_INSTALL_THIS_MACHINE_IS_SPARE: "yes"
