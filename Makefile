PYTHON ?= python3
CONFIG ?= config/bot.yaml
BIN := .venv/bin

.PHONY: demo test lint format run install

demo: install
	$(BIN)/python -m tests.demo

test: install
	$(BIN)/pytest -q -n auto $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

run: install
	@test -f $(CONFIG) || { echo "Copy config/example.yaml to $(CONFIG), and name your fork in it."; exit 2; }
	$(BIN)/backport-bot serve --config $(CONFIG) $(ARGS)

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
