# The entry points. Each installs what it lacks, and says so.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DFLOPWATCH_DEPS=$(abspath $(BUILD))/deps

.PHONY: build install packages wheel test-packages fuzz demo test lint format test-pytorch casebook test-guest sanitize bench gpu-kit gpu-check docs clean test-build

build:
	@scripts/install-deps.sh build $(BUILD)
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target flopwatch manual workload bare_loop

PREFIX ?= /usr/local
install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

ARCH ?= $(shell uname -m)
packages:
	@mkdir -p $(BUILD)
	scripts/package.sh $(BUILD) $(ARCH)

wheel:
	@mkdir -p $(BUILD)
	scripts/package.sh $(BUILD) $(ARCH) wheel

test-packages: packages
	@scripts/install-deps.sh installers $(BUILD)
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/packages

demo: build
	@scripts/demo.sh $(BUILD)

test-build:
	@scripts/install-deps.sh test $(BUILD)
	@$(CONFIGURE) -B $(BUILD) -DFLOPWATCH_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS)

test: test-build
	@scripts/install-deps.sh pytorch $(BUILD)
	$(BUILD)/tests/unit_tests --gtest_brief=1
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/e2e
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/pytorch --ignore tests/pytorch/test_gpu_kit_rehearsal.py
	FLOPWATCH_BUILD=$(abspath $(BUILD)) node --test --test-concurrency=1 --test-reporter=spec web/tests/*.test.js

test-pytorch: test-build
	@scripts/install-deps.sh pytorch $(BUILD)
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/pytorch

# CASES takes names and options, such as CASES="--half first --mode no-gpu".
casebook: build
	@scripts/install-deps.sh pytorch $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target simulated_driver
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) tools/casebook/casebook.py $(CASES)

test-guest: test-build
	@scripts/install-deps.sh guest $(BUILD)
	@scripts/guest-image.sh $(BUILD)/guest
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/guest

lint: test-build
	@scripts/install-deps.sh lint $(BUILD)
	scripts/lint.sh $(BUILD)

format:
	@scripts/install-deps.sh lint $(BUILD)
	scripts/lint.sh $(BUILD) --fix

SANITIZERS ?= address,undefined
sanitize:
	@scripts/install-deps.sh test $(BUILD)
	@scripts/install-deps.sh clang $(BUILD)
	@$(CONFIGURE) -B build-sanitize -DCMAKE_CXX_COMPILER=clang++-19 -DFLOPWATCH_TESTS=ON -DFLOPWATCH_SANITIZE=$(SANITIZERS)
	cmake --build build-sanitize -j $(JOBS)
	scripts/sanitized-tests.sh build-sanitize $(BUILD)

SECONDS_EACH ?= 120
fuzz:
	@scripts/install-deps.sh test $(BUILD)
	@scripts/install-deps.sh clang $(BUILD)
	@$(CONFIGURE) -B build-fuzz -DCMAKE_CXX_COMPILER=clang++-19 -DFLOPWATCH_TESTS=ON -DFLOPWATCH_FUZZ=ON \
	  -DFLOPWATCH_SANITIZE=address,undefined
	cmake --build build-fuzz -j $(JOBS) --target fuzzer
	$(PYTHON) scripts/fuzz.py build-fuzz $(SECONDS_EACH) $(TARGETS)

# Each runs even if one before it missed its target.
BENCHMARKS ?= overhead stacks peers agent storage gpu_log training_log growth accounting usage cluster now serve long_reports
bench: test-build
	@scripts/install-deps.sh bench $(BUILD)
	@status=0; for name in $(BENCHMARKS); do echo "== $$name"; \
	  FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) bench/$$name.py $(BUILD) || status=1; done; exit $$status

# Clusters run old systems, so the kit is built as the packages are. That takes micromamba.
KIT_BUILD ?= $(if $(shell command -v micromamba),$(BUILD)/portable-$(ARCH),$(BUILD))
gpu-kit:
ifeq ($(KIT_BUILD),$(BUILD))
	$(MAKE) build
	cmake --build $(BUILD) -j $(JOBS) --target simulated_driver
	@echo "This kit needs a glibc as new as this machine's. With micromamba, 2.28 would do."
else
	scripts/portable-build.sh $(BUILD) $(ARCH) flopwatch simulated_driver
endif
	rm -rf $(BUILD)/gpu-kit
	cmake --install $(KIT_BUILD) --component gpu-kit --prefix $(BUILD)/gpu-kit --strip >/dev/null
	@echo "Copy $(BUILD)/gpu-kit to the machine with the GPU, and there run: gpu-kit/run FOLDER"

gpu-check: gpu-kit
	$(BUILD)/gpu-kit/run $(BUILD)/gpu-check

docs: test-build
	$(BUILD)/tests/condition_tables docs
	$(PYTHON) scripts/metrics_page.py $(BUILD)/flopwatch > docs/metrics.md

clean:
	rm -rf $(BUILD) build-sanitize build-fuzz
