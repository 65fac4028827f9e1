#!/usr/bin/env bash
# Runs a command beside a real Ollama server that serves SmolLM2 on loopback, then stops the server.
#
#   scripts/with_ollama.sh .venv/bin/pytest -m llm
#
# The command finds the server in R3REC_TEST_LLM_URL and the model in R3REC_TEST_LLM_MODEL.
# SMOLLM_SIZE picks the model (135M, 360M or 1.7B), and SMOLLM_THREADS its threads (1).
set -euo pipefail

if [ $# -eq 0 ]; then
    echo "usage: $0 COMMAND [ARGUMENT...]" >&2
    exit 2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
cache=$root/.cache/ollama
python=$root/.venv/bin/python
size=${SMOLLM_SIZE:-135M}
model=smollm2-$(echo "$size" | tr '[:upper:]' '[:lower:]')
mkdir -p "$cache"

ollama=$(command -v ollama || echo "$cache/env/bin/ollama")
if [ ! -x "$ollama" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "Install ollama, or micromamba so that this script can fetch it." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$cache/env" --override-channels \
        --channel conda-forge 'ollama=0.24.0=cpu*' >&2
fi

port=$("$python" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
client() { HOME=$cache OLLAMA_HOST=127.0.0.1:$port "$ollama" "$@"; }

HOME=$cache OLLAMA_HOST=127.0.0.1:$port OLLAMA_MODELS=$cache/models OLLAMA_NO_CLOUD=1 \
    OLLAMA_CONTEXT_LENGTH=4096 "$ollama" serve >"$cache/server.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server" 2>/dev/null || true' EXIT

for _ in $(seq 150); do
    client list >/dev/null 2>&1 && break
    sleep 0.2
done
if ! client list >/dev/null; then
    echo "Ollama did not start: see $cache/server.log" >&2
    exit 1
fi

create() { # NAME, the Modelfile's text, options
    printf '%s\n' "$2" >"$cache/Modelfile"
    client create "$1" --file "$cache/Modelfile" "${@:3}" >"$cache/create.log" 2>&1 ||
        { cat "$cache/create.log" >&2; exit 1; }
}

if ! client show "$model-base" >/dev/null 2>&1; then
    "$python" - "HuggingFaceTB/SmolLM2-$size-Instruct" "$cache/$model" <<'PYTHON'
import sys

from huggingface_hub import snapshot_download

files = ["*config.json", "model.safetensors", "tokenizer.json", "special_tokens_map.json"]
snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=files)
PYTHON
    create "$model-base" "FROM $cache/$model" --quantize q8_0
fi
create "$model" "FROM $model-base
PARAMETER num_thread ${SMOLLM_THREADS:-1}"

R3REC_TEST_LLM_URL=http://127.0.0.1:$port/v1 R3REC_TEST_LLM_MODEL=$model "$@"
