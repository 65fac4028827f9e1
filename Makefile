PYTHON ?= python3
BIN := .venv/bin
FOLDERS := data evals graph nodes prompts signals stores

export LANGSMITH_TRACING := false
export LANGGRAPH_CLI_NO_ANALYTICS := 1

.PHONY: install demo test lint types studio

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/r3rec demo

test: install
	$(BIN)/pytest

studio: install
	$(BIN)/python -m r3rec.studio
	$(BIN)/langgraph dev --host 127.0.0.1 --no-reload

lint: install types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow the package-dir mapping, so it reads the package through links.
types: install
	rm -rf build/typing && mkdir -p build/typing/r3rec
	ln -s $(CURDIR)/app/* $(addprefix $(CURDIR)/,$(FOLDERS)) build/typing/r3rec
	$(BIN)/mypy
