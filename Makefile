# uv does the installing. Where there is none, it goes in a local venv first.
PYTHON ?= python3
ifeq ($(shell command -v uv),)
UV := .tools/uv/bin/uv
UV_READY := $(UV)
else
UV := uv
endif
RUN := $(UV) run --quiet

CLIENT_VERSION := 2.1.358
CLIENT := .tools/client-$(CLIENT_VERSION)/node_modules/.bin/claude

.PHONY: demo test test-core test-client test-windows coverage lint soak screenshots score score-review bench

demo: $(UV_READY)
	$(RUN) retrofit-watch-tui --demo

test: $(UV_READY)
	$(RUN) pytest -n auto --dist worksteal --ignore tests/client --ignore tests/windows

# The core on the oldest Python that it supports, with only the tests' own tools installed.
CORE_PYTHON ?= 3.9
test-core: $(UV_READY)
	$(RUN) --no-project --isolated --python $(CORE_PYTHON) --with 'pytest<9,pytest-xdist,pyte' \
		pytest -n auto $(addprefix --ignore tests/,client windows tui test_packaging.py)

# The real client against a mock, in a network namespace that has only loopback. Linux and npm.
test-client: $(UV_READY) $(CLIENT)
	$(UV) sync --quiet
	RETROFIT_WATCH_CLIENT=$(abspath $(CLIENT)) \
		unshare -rn sh -c 'ip link set lo up && .venv/bin/pytest tests/client'

# A Windows Python under Wine. It needs `wine` and `micromamba`, and is not part of CI.
WINDOWS := .tools/windows
test-windows: export WINEPREFIX := $(abspath $(WINDOWS))/wine
test-windows: $(UV_READY) $(WINDOWS)/python/python.exe
	mkdir -p $(WINEPREFIX) && (wineserver -p60 || true) && WINEDEBUG=-all wineboot
	WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b' \
		WINEPATH='Z:$(abspath $(WINDOWS))/python/Library/bin' \
		RETROFIT_WATCH_WINDOWS_PYTHON=$(abspath $(WINDOWS))/python/python.exe \
		$(RUN) pytest tests/windows

# The lines that `make test` never runs, in its child processes too.
coverage: $(UV_READY)
	$(RUN) pytest -n auto --ignore tests/client --ignore tests/windows --cov --cov-report term-missing:skip-covered

lint: $(UV_READY)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

# The seeded property tests at many times their usual size: 50,000 appends under SIGKILL.
soak: $(UV_READY)
	SOAK=100 $(RUN) pytest -s -k 'test_any_ or test_no_mutation or random or damaged or lose or lost' \
		$(addprefix --ignore tests/,client windows tui test_packaging.py)

screenshots: $(UV_READY)
	$(RUN) pytest tests/tui/test_screens.py -k test_scene --snapshot-update
	for picture in screenshots/*.svg; do \
		cp "tests/tui/__snapshots__/test_screens/test_scene[$$(basename $$picture .svg)].svg" $$picture; \
	done

# How well the rules find the lessons of the labelled corpus: `make score ARGS="-v wfc"`.
CORPUS ?= ../shared/corpus
score:
	$(PYTHON) $(CORPUS)/score.py $(ARGS)

# The same for a review. With a real claude it costs money: `make score-review ARGS="--budget 40 wfc"`.
score-review: $(UV_READY)
	$(RUN) python -m benchmarks.lessons $(CORPUS) $(ARGS)

bench: $(UV_READY)
	$(RUN) --group bench python -m benchmarks $(ARGS)

.tools/uv/bin/uv:
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet uv

$(WINDOWS)/python/python.exe:
	micromamba create -qy -p $(abspath $(WINDOWS))/python --platform win-64 -c conda-forge python=3.11

$(CLIENT):
	npm install --silent --prefix .tools/client-$(CLIENT_VERSION) \
		@anthropic-ai/claude-code@$(CLIENT_VERSION)
