VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: lint test

$(VENV)/installed: requirements-dev.txt
	python3 -m venv $(VENV)
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest unit
