# Any Python will do here: it only installs uv, which finds or downloads the one in .python-version.
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.uv/bin/uv)
PYTHON_VERSION := $(shell cat .python-version)
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 8 --dist worksteal
SOURCES := docs tachisto psychophysics models_app cortex benchmarks tests manage.py

# Packages are compiled as they are first imported, not all at installation.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-services lint requirements

demo: .venv/requirements.txt
	@exec $(BIN)/python manage.py demo $(ARGS)

test: .venv/requirements.txt
	@$(BIN)/python -m tests.support.browsers
	$(PYTEST) $(ARGS)

# The tests that touch the database, queue or files again, on PostgreSQL, Redis and S3.
test-services: .venv/requirements.txt
	$(BIN)/python -m tests.support.services $(PYTEST) -m services $(ARGS)

lint: .venv/requirements.txt node_modules
	$(BIN)/ruff check $(SOURCES)
	$(BIN)/ruff format --check $(SOURCES)
	$(BIN)/lint-imports
	$(BIN)/mypy
	npx eslint .

requirements: .venv/requirements.txt
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --upgrade \
		--python-version $(PYTHON_VERSION) --no-annotate \
		--custom-compile-command "make requirements" --quiet -o requirements.txt

.venv/requirements.txt: requirements.txt .python-version | $(filter .uv/bin/uv,$(UV))
	@$(UV) venv --quiet --clear --python $(PYTHON_VERSION) .venv || { echo "Tachisto needs Python \
	$(PYTHON_VERSION): install it from https://www.python.org/downloads/ and run make again."; exit 1; }
	$(UV) pip install --quiet --python .venv --no-deps -r requirements.txt
	@cp requirements.txt $@

.uv/bin/uv:
	@$(PYTHON) -m venv .uv && .uv/bin/pip install --quiet --constraint requirements.txt uv \
		|| { echo "Install uv from https://docs.astral.sh/uv/ and run make again."; exit 1; }

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
