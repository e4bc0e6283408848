PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: install demo test test-slow test-classic lint format benchmark

install: $(READY)

$(READY): pyproject.toml setup.py constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[lite,dev]'
	touch $@

demo: $(READY)
	$(BIN)/python tools/train.py configs/demo/pointdet_rooms.py

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST)

test-slow: $(READY)
	$(BIN)/python -m pytest -m slow --durations=0

# What existing MMDetection3D users have. Adding the plugin must change none of its packages.
.classic/.installed: pyproject.toml setup.py
	micromamba create --yes --quiet --prefix $(CURDIR)/.classic --channel conda-forge \
	  python=3.10 mmcv=2.1.0 'numpy<2' pip
	.classic/bin/python -m pip install --quiet mmdet mmdet3d 'numpy<2' 'setuptools<81'
	.classic/bin/python -m pip list --format freeze > .classic/before.txt
	.classic/bin/python -m pip install --quiet --editable . pytest pytest-xdist
	! .classic/bin/python -m pip list --format freeze | grep -Fvxf - .classic/before.txt
	touch $@

test-classic: .classic/.installed
	OMP_NUM_THREADS=1 .classic/bin/python $(PYTEST)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

benchmark: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[benchmark]'
	$(BIN)/python -m benchmarks
