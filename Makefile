# Each target does all of its own set-up.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin

# Installs the Debian packages named in the shell variable `packages`, saying so first.
APT_INSTALL = \
	echo "tdsim needs these system packages, and will now install them with apt-get: $$packages"; \
	sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update -qq; $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $$packages

# Installs the Debian packages $(2), unless the program $(1) is there.
NEEDS = @command -v $(1) >/dev/null || { packages="$(2)"; $(APT_INSTALL); }

.PHONY: run test lint benchmark figures libraries test-windows check-wheels installer test-installer

run: .venv/.has-app libraries
	$(BIN)/tdsim $(SOURCE)

test: .venv/.has-test libraries
	@$(BIN)/python -m compileall -q tdsim  # once, rather than in each process that a test starts
	$(BIN)/python -m pytest --numprocesses logical --maxprocesses 4 --dist worksteal

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.has-benchmarks libraries
	@for benchmark in tests/benchmarks/bench_*.py; do \
		$(BIN)/python -m tests.benchmarks.$$(basename $$benchmark .py) || exit; done

figures: .venv/.has-app libraries
	$(BIN)/python -m tdsim.gui.compare.figures_page docs

test-windows: .venv/.has-packaging
	$(call NEEDS,wine,wine wine64)
	$(BIN)/python packaging/wine.py $(or $(TESTS),--numprocesses 2 --dist worksteal)

check-wheels: .venv/.has-packaging
	$(BIN)/python packaging/wheels.py

installer: .venv/.has-packaging
	$(call NEEDS,makensis,nsis)
	$(BIN)/python packaging/installers.py

test-installer: installer .venv/.has-test libraries
	$(call NEEDS,wine,wine wine64)
	$(call NEEDS,xvfb-run,xvfb xauth)
	$(call NEEDS,xdotool,xdotool)
	xvfb-run --auto-servernum --server-args="-screen 0 1400x900x24" \
		$(BIN)/python -m pytest -o pythonpath=packaging packaging/try_installers.py

libraries: .venv/.has-app
	@packages=$$($(BIN)/python -m tdsim.gui.preflight); \
	if [ -n "$$packages" ] && [ -f /etc/debian_version ]; then $(APT_INSTALL); fi

$(BIN)/pip:
	@[ -n "$(PYTHON)" ] || { echo "tdsim needs Python 3.11 or later. Name one with: make PYTHON=/path/to/python"; exit 1; }
	@if ! $(PYTHON) -c 'import ensurepip' 2>/dev/null && [ -f /etc/debian_version ]; then \
		packages=$$(basename $(PYTHON))-venv; $(APT_INSTALL); fi
	$(PYTHON) -m venv .venv

.venv/.has-app: pyproject.toml | $(BIN)/pip
	@echo "Installing tdsim and what it needs into .venv. The first time, this takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[gym]'
	@touch $@

.venv/.has-%: .venv/.has-app
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
