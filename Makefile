PYTHON ?= python3
CONFIG ?= config/bot.yaml
WORKERS ?= auto
BIN := .venv/bin

.PHONY: demo test lint format run bench soak fuzz accuracy reference pictures published install

demo: install
	$(BIN)/python -m tests.tools.demo

test: install
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

run: install
	@test -f $(CONFIG) || { echo "Copy config/example.yaml to $(CONFIG), and name your fork in it."; exit 2; }
	$(BIN)/backport-bot serve --config $(CONFIG) $(ARGS)

bench: install
	$(BIN)/python -m tests.tools.bench

soak: install
	$(BIN)/python -m tests.tools.soak $(ARGS)

fuzz: install
	$(BIN)/pip install --quiet --disable-pip-version-check atheris
	for parser in subject commands owners diff; do $(BIN)/python -m tests.tools.fuzz $$parser -max_total_time=60 || exit; done

accuracy: install
	@test -n "$(CLONES)" || { echo "Name a folder for the clones: make accuracy CLONES=folder" >&2; exit 2; }
	@$(BIN)/python -m tests.accuracy $(CLONES) $(ARGS)

reference: install
	$(BIN)/python -m tests.tools.reference

pictures: install
	$(BIN)/python -m tests.tools.pictures

published: install
	npm install --silent --prefix .venv/published --no-save --no-package-lock --ignore-scripts \
		@octokit/graphql-schema@16.0.0 @octokit/webhooks-examples@7.6.1

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev,postgres]'
	touch $@
