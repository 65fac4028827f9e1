#!/usr/bin/env bash
# Installs the wheel in a clean environment, and runs the examples there, outside the checkout.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$root/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" "$root"
"${PYTHON:-python3}" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --constraint "$root/constraints.txt" "$scratch"/r3rec-*.whl

cd "$scratch"
cp "$root"/examples/*.py .
# A LangGraph project has modules of these names, and the package must not collide with them.
for name in graph nodes data; do echo 'raise ImportError("a module of the user")' >"$name.py"; done
venv/bin/python shop.py
R3REC_INDEX=shop.index venv/bin/python subgraph.py
venv/bin/r3rec prompts list
