#!/usr/bin/env bash
# Installs the wheel in a clean environment, and runs the examples there, outside the checkout.
# They run as in a container: the user has no name and no home, and cannot write to the install.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
venv=$scratch/venv
trap 'chmod -R u+w "$scratch" && rm -rf "$scratch"' EXIT

"$root/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" "$root"
"$root/.venv/bin/python" -m venv "$venv"
"$venv/bin/pip" install --quiet --constraint "$root/constraints.txt" "$scratch"/r3rec-*.whl
chmod -R a-w "$venv"

homeless=(env -u USER -u LOGNAME -u XDG_CACHE_HOME -u XDG_CONFIG_HOME -u NUMBA_CACHE_DIR -u PYTHONPATH
    HF_HOME="${HF_HOME:-$HOME/.cache/huggingface}" HOME="$venv/no-home" PATH="$venv/bin:$PATH")
if [ "$(id -u)" = 0 ]; then # who may write anywhere
    homeless=(unshare --user --map-user=54321 --map-group=54321 "${homeless[@]}")
fi
"${homeless[@]}" test ! -w "$venv"

mkdir "$scratch/work" && cd "$scratch/work"
cp "$root"/examples/*.py .
# A LangGraph project has modules of these names, and the package must not collide with them.
for name in graph nodes data; do echo 'raise ImportError("a module of the user")' >"$name.py"; done
"${homeless[@]}" python shop.py
"${homeless[@]}" r3rec recommend --index shop.index --query "a gift for a coffee lover" -k 2
"${homeless[@]}" r3rec prompts list
# The way to compile once, which the install page gives.
"${homeless[@]}" NUMBA_CACHE_DIR=compiled R3REC_INDEX=shop.index python subgraph.py
test -n "$(find compiled -name '*.nbc')"
