PYTHON ?= python3
BIN := .venv/bin
CYTHON_SOURCES := $(shell find agent -name '*.pyx' -o -name '*.pxd')

.PHONY: demo test lint build clean

demo: build
	$(BIN)/recurra demo

test: build
	$(BIN)/pytest -n auto

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(CYTHON_SOURCES)
	$(BIN)/mypy

build: .venv/built

clean:
	rm -rf .venv build
	find agent -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/built

.venv/built: .venv/installed setup.py $(CYTHON_SOURCES)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
