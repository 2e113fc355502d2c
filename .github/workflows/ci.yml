name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    # .ci/run takes Chromium from apt, which on Ubuntu offers only a snap.
    container: python:3.11-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  tf-serving:
    name: Protocol suite against the TF Serving image
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: uv run --locked pytest tests/serving/test_protocol.py
        env:
          ZOO_SERVING_ENGINE: docker
