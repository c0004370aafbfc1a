# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += $(wildcard selftests/report/*_test.py)
HOST_TEST_FILES += $(B)/san/armstack $(B)/host/armstack

# Readers that we did not write. They are large, so their tests skip until this has been run.
# The Firefox Profiler's needs Node 24, which Debian 12 lacks: put one on the PATH first.
PACKAGES_report-readers += chromium chromium-driver python3-selenium fonts-dejavu-core golang-go
.PHONY: report-readers
report-readers: | setup
	$(Q)if node -e 'process.exit(+(parseInt(process.versions.node) < 24))' 2>/dev/null; then \
		npm install --prefix $(CACHE)/profiler-cli @firefox-devtools/profiler-cli@0.10.0 && \
		ln -sf "$$(command -v node)" $(CACHE)/profiler-cli/node_modules/.bin/node; \
	else \
		echo 'No Node 24 on the PATH, so the test with the Firefox Profiler will skip.' >&2; \
	fi

REPORT_PYTHON = B=$(B) CACHE=$(CACHE) PYTHONPATH=selftests/lib PYTHONDONTWRITEBYTECODE=1

PACKAGES_fuzz-report += python3
.PHONY: fuzz-report
fuzz-report: $(B)/san/armstack
	$(Q)$(REPORT_PYTHON) FUZZ_RUNS=$(or $(RUNS),20000) FUZZ_SEED=$(or $(SEED),$$$$) \
		selftests/report/damage_test.py mutated

PACKAGES_bench-report += python3
.PHONY: bench-report
bench-report: $(B)/host/armstack
	$(Q)$(REPORT_PYTHON) selftests/report/bench.py
