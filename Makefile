# Every target sets up .venv first.
PYTHON ?= python3
BIN := .venv/bin
PACKAGES := phoasr core dataset_builders model_cards processors training

# A strict editable install links each file, so a new list of files needs a new install.
STATE := $(shell (cat pyproject.toml constraints.txt; find $(PACKAGES) -type f -not -path '*/__pycache__/*' | sort) | cksum | cut -d' ' -f1)
INSTALL := $(BIN)/pip install --quiet -c constraints.txt --config-settings editable_mode=strict -e

.PHONY: install demo test test-all lint bench release

install: .venv/.base-$(STATE)

demo: install
	$(BIN)/python demo/run.py $(if $(SOURCE),"$(SOURCE)") $(if $(LIMIT),--limit $(LIMIT))

test: .venv/.dev-$(STATE)
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not slow"

test-all: .venv/.dev-$(STATE)
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/.dev-$(STATE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd .venv && bin/mypy --config-file ../pyproject.toml -p phoasr
	cd .venv && bin/lint-imports --no-logo ../pyproject.toml

bench: .venv/.dev-$(STATE) .venv-peers/.installed
	$(BIN)/python -m benchmarks $(NAME)

release: install
	$(BIN)/python -m phoasr.releasing "$(ORG)"

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "phoasr needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.base-$(STATE): | $(BIN)/pip
	@echo "Installing phoasr into .venv; the first time takes a few minutes."
	$(INSTALL) ".[piper]"
	rm -f .venv/.base-* && touch $@

.venv/.dev-$(STATE): | $(BIN)/pip
	@echo "Installing phoasr and its development tools into .venv; the first time takes a few minutes."
	$(INSTALL) ".[dev]"
	rm -f .venv/.base-* .venv/.dev-* && touch $@ .venv/.base-$(STATE)

.venv-peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r $<
	touch $@
