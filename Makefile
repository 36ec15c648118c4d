# The entry points. Each installs what it lacks, and says so.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DFLOPWATCH_DEPS=$(abspath $(BUILD))/deps

.PHONY: build demo test lint format test-pytorch sanitize bench gpu-check docs clean test-build

build:
	@scripts/install-deps.sh build $(BUILD)
	@test -f $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target flopwatch workload bare_loop

demo: build
	@scripts/demo.sh $(BUILD)

test-build:
	@scripts/install-deps.sh test $(BUILD)
	@$(CONFIGURE) -B $(BUILD) -DFLOPWATCH_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS)

test: test-build
	$(BUILD)/tests/unit_tests --gtest_brief=1
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/e2e
	FLOPWATCH_BUILD=$(abspath $(BUILD)) node --test --test-concurrency=1 --test-reporter=spec web/tests/*.test.js

test-pytorch: build
	@scripts/install-deps.sh test $(BUILD)
	@scripts/install-deps.sh pytorch $(BUILD)
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/pytorch

lint: test-build
	@scripts/install-deps.sh lint $(BUILD)
	scripts/lint.sh $(BUILD)

format:
	@scripts/install-deps.sh lint $(BUILD)
	scripts/lint.sh $(BUILD) --fix

SANITIZERS ?= address,undefined
sanitize:
	@scripts/install-deps.sh test $(BUILD)
	@$(CONFIGURE) -B build-sanitize -DFLOPWATCH_TESTS=ON -DFLOPWATCH_SANITIZE=$(SANITIZERS)
	cmake --build build-sanitize -j $(JOBS) --target unit_tests
	build-sanitize/tests/unit_tests --gtest_brief=1

bench: test-build
	$(PYTHON) bench/overhead.py $(BUILD)
	$(PYTHON) bench/training_log.py $(BUILD)
	$(PYTHON) bench/agent.py $(BUILD)
	$(PYTHON) bench/accounting.py $(BUILD)
	FLOPWATCH_BUILD=$(abspath $(BUILD)) $(PYTHON) bench/usage.py $(BUILD)
	$(PYTHON) bench/cluster.py $(BUILD)
	$(PYTHON) bench/serve.py $(BUILD)

gpu-check: build
	$(PYTHON) tools/gpu_check/gpu_check.py $(BUILD)

docs: build
	$(PYTHON) scripts/metrics_page.py $(BUILD)/flopwatch > docs/metrics.md

clean:
	rm -rf $(BUILD) build-sanitize
