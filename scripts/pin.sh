#!/bin/sh
# Compiles the pinned requirements, for every platform at once. Pass --upgrade to move the pins.
set -eu
cd "$(dirname "$0")/.."
uv pip compile --quiet --universal --no-annotate --python-version 3.11 \
  --custom-compile-command scripts/pin.sh --extra notebooks pyproject.toml -o requirements.txt "$@"
uv pip compile --quiet --universal --no-annotate --python-version 3.11 \
  --custom-compile-command scripts/pin.sh --group dev -c requirements.txt -o requirements-dev.txt "$@"
