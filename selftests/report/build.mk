# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += $(wildcard selftests/report/*_test.py)
HOST_TEST_FILES += $(B)/san/armstack $(B)/host/armstack $(B)/armel/armstack
REPORT_PACKAGES := golang-go lld clang dwz
PACKAGES_test += $(REPORT_PACKAGES) llvm

TEMPLATES_CXX_gcc := $(TRIPLE_armhf)-g++ -Wno-psabi
TEMPLATES_CXX_clang := clang++ --target=$(TRIPLE_armhf) -mthumb
HOST_TEST_FILES += $(B)/report/gcc/templates $(B)/report/clang/templates
$(B)/report/%/templates: selftests/report/templates.cc | setup
	$(call say,CXX,$@)
	@mkdir -p $(@D)
	$(Q)$(TEMPLATES_CXX_$*) -O2 -g -DSECOND -c -o $@.o $<
	$(Q)$(TEMPLATES_CXX_$*) -O2 -g -Wl,--build-id -o $@ $< $@.o

# Readers that we did not write. They are large, so their tests skip until this has been run.
# The Firefox Profiler's asks for Node 24, but this version of it also runs on Debian 12's Node 18.
PACKAGES_report-readers += chromium chromium-driver python3-selenium fonts-dejavu-core golang-go
.PHONY: report-readers
report-readers: | setup
	$(Q)command -v npm >/dev/null || scripts/install-packages nodejs npm
	$(Q)npm install --loglevel=error --prefix $(CACHE)/profiler-cli \
		@firefox-devtools/profiler-cli@0.10.0

REPORT_PYTHON = B=$(B) CACHE=$(CACHE) PYTHONPATH=selftests/lib PYTHONDONTWRITEBYTECODE=1

PACKAGES_fuzz-report += python3 g++-$(TRIPLE_armhf) $(REPORT_PACKAGES)
.PHONY: fuzz-report
fuzz-report: $(B)/san/armstack
	$(Q)for test in $$(grep -l 'def test_mutated' selftests/report/*_test.py); do \
		$(REPORT_PYTHON) FUZZ_RUNS=$(or $(RUNS),20000) FUZZ_SEED=$(or $(SEED),$$$$) \
			$$test mutated || exit; done

PACKAGES_bench-report += python3 time
.PHONY: bench-report
bench-report: $(B)/host/armstack
	$(Q)$(REPORT_PYTHON) selftests/report/bench.py
