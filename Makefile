PYTHON ?= python3
BIN := .venv/bin
AUTOSKLEARN := .venv-autosklearn

.PHONY: autosklearn demo test test-autosklearn

demo: .venv/ready
	$(BIN)/python examples/01_diamonds.py

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

.venv/ready: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt -e .
	touch $@

autosklearn: $(AUTOSKLEARN)/ready

# Its own tests run one at a time, since each starts several processes.
test-autosklearn: $(AUTOSKLEARN)/ready
	$(AUTOSKLEARN)/bin/python -m pytest tests/integrations/autosklearn
	$(AUTOSKLEARN)/bin/python -m pytest -n 2

$(AUTOSKLEARN)/bin/python:
	scripts/create-autosklearn-env $(AUTOSKLEARN)

$(AUTOSKLEARN)/ready: pyproject.toml requirements-autosklearn.txt | $(AUTOSKLEARN)/bin/python
	$(AUTOSKLEARN)/bin/python -m pip install --quiet -r requirements-autosklearn.txt -e .
	touch $@
