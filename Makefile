# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-studio lint benchmarks

demo: .venv/has-livemorph
	$(BIN)/livemorph demo

test: .venv/has-dev
	$(BIN)/pytest --ignore tests/studio

test-studio: .venv/has-dev
	command -v chromium || $(BIN)/playwright install chromium
	$(BIN)/pytest tests/studio

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/has-dev
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-livemorph: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/has-livemorph
