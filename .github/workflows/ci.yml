# The checks of .ci/run on GitHub's machines. A tag such as v0.1.0 also drafts a release.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # The tests of real clients unpack Debian 12's packages. Others mount a tmpfs, or make network namespaces.
      image: rust:1.95-bookworm
      options: --privileged --init
    services:
      opensearch:
        image: opensearchproject/opensearch:3.5.0
        env:
          discovery.type: single-node
          DISABLE_SECURITY_PLUGIN: "true"
          DISABLE_INSTALL_DEMO_CONFIG: "true"
          OPENSEARCH_JAVA_OPTS: -Xms512m -Xmx512m
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Install
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          apt-get update -q
          apt-get install -y -q --no-install-recommends \
            chromium iproute2 nftables prometheus python3-pip python3-venv shellcheck
          micromamba create -y -q -p /opt/programs -c conda-forge \
            actionlint etcd kubernetes-{server,client}=1.34.3 kubernetes-helm=4 seaweedfs=4.18
          echo /opt/programs/bin >>"$GITHUB_PATH"
      - run: .ci/lint
      - run: cargo test --locked
      - run: tests/with-api-server cargo test --locked -- --ignored
      - run: tests/with-api-server tests/clients/run
        env:
          OPENSEARCH_URL: http://opensearch:9200
      - run: tests/with-api-server tests/ui/run
      - run: tests/with-api-server tests/install/run

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: sudo apt-get update -q
      - run: e2e/run

  archive:
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 60
    # The binaries need a glibc that is no older than this one's.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: release/build dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.machine }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [checks, kind, archive]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: helm package charts/* --destination dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          [[ -f dist/ostraca-$version.tgz ]] || { echo "The tag is not the version of the code" >&2 && exit 1; }
          awk -v version="$version" '/^## / { is_wanted = $2 == version; next } is_wanted' CHANGELOG.md >notes.md
          [[ -s notes.md ]] || { echo "CHANGELOG.md has no section $version" >&2 && exit 1; }
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --notes-file notes.md
