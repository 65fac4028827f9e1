PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2
FOLDERS := $(patsubst %/__init__.py,%,$(wildcard app/*/__init__.py)) data evals graph nodes prompts signals stores

export HF_HUB_DISABLE_TELEMETRY := 1
export LANGSMITH_TRACING := false
export LANGGRAPH_CLI_NO_ANALYTICS := 1
export LANGGRAPH_NO_VERSION_CHECK := true

.PHONY: install demo serve studio test test-long test-llm test-wheel lint types

install: .venv/src/r3rec

.venv/installed: .python-version pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

# Editors, mypy and import-linter cannot follow the package-dir mapping, so they get it as links.
.venv/src/r3rec: .venv/installed app
	rm -rf $@ && mkdir -p $@
	ln -s $(addprefix $(CURDIR)/,$(wildcard app/*.py) app/py.typed $(FOLDERS)) $@
	echo $(CURDIR)/.venv/src > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/r3rec.pth"

.venv/installed-%: .venv/installed | install
	$(PIP) --editable '.[$*]'
	touch $@

demo: install
	$(BIN)/r3rec demo

serve: install
	$(BIN)/r3rec serve --sample

studio: .venv/installed-studio
	$(BIN)/python -m r3rec.studio
	$(BIN)/langgraph dev --host 127.0.0.1 --no-reload

test: .venv/installed-dev
	$(PYTEST) --dist worksteal

test-long: .venv/installed-dev
	$(PYTEST) --dist loadfile -m long

test-llm: .venv/installed-dev
	scripts/with_ollama.sh $(BIN)/pytest -m llm

test-wheel: install
	scripts/try_wheel.sh

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

types: .venv/installed-dev
	$(BIN)/mypy
