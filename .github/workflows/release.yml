name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    environment: release
    runs-on: ubuntu-latest
    container:
      image: rust:1-bookworm
      # The rigs boot containers of their own.
      options: --privileged --cgroupns=host --volume /sys/fs/cgroup:/sys/fs/cgroup
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD" && rustup component add clippy rustfmt
      - run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: |
          (umask 077 && printenv KEY >"$RUNNER_TEMP/key.pem")
          if [ -n "$CERTIFICATE" ]; then
            export WINDOWS_CERTIFICATE="$RUNNER_TEMP/windows.pfx"
            (umask 077 && printenv CERTIFICATE | base64 -d >"$WINDOWS_CERTIFICATE")
          fi
          env -u KEY -u CERTIFICATE ci/release.sh "$RUNNER_TEMP/key.pem"
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE_BASE64 }}
          WINDOWS_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          WINDOWS_TIMESTAMP_URL: ${{ vars.WINDOWS_TIMESTAMP_URL }}
          KEY: ${{ secrets.SIGNING_KEY }}
          RKE2_INSTALL_UPDATE_URL: ${{ github.server_url }}/${{ github.repository }}/releases
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
