# Builds a wheel and an archive for each platform. For a tag it puts them in a draft release, which a person publishes.
# It uploads nothing to a package registry.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # On Linux this builds in a container with glibc 2.28, so that the binary also runs on older systems.
      - uses: PyO3/maturin-action@v1
        with:
          maturin-version: v1.16.0
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Try the wheel, and make the archive
        env:
          TARGET: ${{ matrix.target }}
        run: bash .github/package.sh wheels/*.whl "$TARGET" dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum loopdb-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "loopdb ${GITHUB_REF_NAME#v}" \
            --notes 'CHANGELOG.md says what has changed, and how to upgrade.' loopdb-* SHA256SUMS
