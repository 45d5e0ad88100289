PYTHON ?= python3
STUDY ?= distributed_placement
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: reproduce test kernel lint quick bench docs install format

reproduce: $(INSTALLED)
	$(BIN)/snakemake --cores all $(STUDY)

test: $(INSTALLED)
	$(MAKE) --no-print-directory --jobs 2 kernel lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

kernel: $(INSTALLED)
	$(BIN)/python -c 'from dcep.kernel import compile_kernel; compile_kernel()'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --strict
	$(BIN)/mypy

quick: kernel
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow"

bench: $(INSTALLED)
	$(BIN)/python benchmarks/bench.py $(BENCH)

docs: $(INSTALLED)
	$(BIN)/python -m docs.tools.reference
	$(BIN)/mkdocs build --strict

install: $(INSTALLED)

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("dcep needs Python 3.11 or newer: make PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv  # another Python over it would mix the two
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q dcep  # as pip does for a wheel; PYTHONDONTWRITEBYTECODE would slow every start
	touch $@
