PYTHON ?= python$(file < .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: compare lint test e2e generate demo bench simulate churn

# An environment that this rule made before is emptied first, since its Python may be another.
$(VENV)/installed: requirements-dev.txt .python-version
	$(PYTHON) -m venv $(if $(wildcard $@),--clear) $(VENV)
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest unit e2e/control

e2e: $(VENV)/installed
	DEPLOYED=1 $(BIN)/pytest e2e/ray

demo: $(VENV)/installed
	@$(BIN)/python -m e2e.demo

bench: $(VENV)/installed
	$(BIN)/python -m e2e.bench run $(if $(PEER),--peer "$(PEER)") $(BENCH) $(ROWS)

# Manifests and docs/reference come from the code; a test fails while they are out of date.
generate: $(VENV)/installed
	$(BIN)/python -m manifests.generate
	$(BIN)/python -m docs.generate

compare: $(VENV)/installed
	$(BIN)/python -m e2e.compare "$(PEER)" $(or $(MANIFESTS),manifests/examples) $(COMPARE)

COUNT ?= 100000
simulate: $(VENV)/installed
	$(BIN)/python -m unit.sim run --count $(COUNT)

churn: $(VENV)/installed
	$(BIN)/python -m e2e.churn
