PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KBUILD := $(BIN)/kbuild
OUT := out

.PHONY: install demo test lint servers stop-servers reproduce benchmark model clean

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev,documents,wiki,parse,cluster]"
	$(KBUILD) fetch wordnet
	touch $@

demo: install
	mkdir -p $(OUT)
	$(BIN)/python examples/write_glosses.py $(OUT)/glosses.jsonl
	$(KBUILD) build $(OUT)/demo.duckdb --terms examples/terms.txt --corpus $(OUT)/glosses.jsonl
	$(KBUILD) neighbors $(OUT)/demo.duckdb salmon
	$(KBUILD) neighbors $(OUT)/demo.duckdb doctor
	$(KBUILD) build $(OUT)/kitchen.duckdb --terms examples/kitchen.ttl
	$(KBUILD) place $(OUT)/kitchen.duckdb tuna --top 3

test: install
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# MediaWiki and OpenSearch on loopback. While they run, `make test` uses them too.
servers:
	tests/servers install
	tests/servers start

stop-servers:
	tests/servers stop

# These need the data sets: see docs/development.md.
reproduce: install
	$(BIN)/pip install --quiet --editable ".[bench]"
	KBUILD_PARSER_MODEL="$${KBUILD_PARSER_MODEL:-$$(.ci/install-parser)}" $(BIN)/python benchmarks/reproduce_hybrids.py
	$(BIN)/python benchmarks/reproduce_patterns.py

benchmark: install
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/python benchmarks/builds.py

model: install
	$(BIN)/python -m training.train

clean:
	rm -rf $(OUT) $(VENV) .tools
