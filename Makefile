PYTHON ?= python3
BIN := .venv/bin
CYTHON_SOURCES := $(shell find agent -name '*.pyx' -o -name '*.pxd')
SANITISED := $(CURDIR)/build/sanitised/lib

.PHONY: demo test test-sanitised test-slow lint build clean

demo: build
	$(BIN)/recurra demo

test: build
	$(BIN)/pytest -n auto

# Needs gcc. Python's own leaks at exit are not ours to report.
# The sanitiser must find the C++ library at its start, or the first exception inside matplotlib aborts it.
test-sanitised: build
	RECURRA_SANITISERS=address,undefined,float-cast-overflow $(BIN)/python setup.py --quiet build --build-lib $(SANITISED)
	PYTHONPATH=$(SANITISED) PYTHONMALLOC=malloc LD_PRELOAD="$$(gcc -print-file-name=libasan.so) libstdc++.so.6" \
		ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=32 \
		$(BIN)/pytest -n auto --capture=sys -m 'not resident' $(addprefix tests/,learner classic formats rows)

test-slow: build
	RECURRA_SLOW=1 $(BIN)/pytest -n auto tests/deploy/test_guest.py tests/deploy/test_arm.py

lint: build .venv/board-stubs/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(CYTHON_SOURCES)
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini

build: .venv/built

clean:
	rm -rf .venv build
	find agent -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/built

.venv/board-stubs/installed: | .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --upgrade --target $(@D) \
		'micropython-rp2-rpi-pico-w-stubs==1.29.*' 'micropython-stdlib-stubs==1.29.*'
	touch $@

.venv/built: .venv/installed setup.py $(CYTHON_SOURCES)
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m compileall -q agent
	touch $@
