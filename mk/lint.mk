# SPDX-License-Identifier: GPL-2.0
#
# make lint: every linter on every file, or on those under the paths in FILES.

LINTERS := layers old-c checkpatch format tidy sparse shell python
PACKAGES_lint += clang-format clang-tidy sparse shellcheck flake8 mypy perl $(PACKAGES_test)

SOURCES = $(patsubst ./%,%,$(shell find $(or $(FILES),.) \
	\( -name .git -o -path ./build -o -name '*.mod.c' \) -prune -o -type f -print))
C_FILES = $(filter %.c %.h,$(SOURCES))
SHELL_FILES = $(shell grep -lIE -m1 '^.!/bin/(ba)?sh' /dev/null $(filter-out %.py %.md,$(SOURCES)))
PYTHON_FILES = $(filter %.py,$(SOURCES))
# Kernel code compiles only inside Kbuild: its parts lint it through LINT_TARGETS.
USER_C_FILES = $(filter-out kernel-patches/% module/% $(NOT_USER_C),$(filter %.c,$(SOURCES)))

LINT_FLAGS = $(filter-out -Werror,$(COMMON_CFLAGS)) $(LINT_CFLAGS)
each = printf '%s\n' $(1) | xargs -r -P$(shell nproc) -n8

.PHONY: lint $(LINTERS:%=lint-%)
lint: $(LINTERS:%=lint-%) $(LINT_TARGETS)
$(filter-out lint-layers lint-old-c,$(LINTERS:%=lint-%)): $(LINUX_SRC)/Makefile $(LINT_DEPS) | setup

# Always the whole of userland, as a file that moves can break a rule in another.
LAYERED := userland
PACKAGES_lint-layers += python3
lint-layers: | setup
	$(call say,LINT,layers)
	$(Q)mk/check_layers.py $(LAYERED)

KERNEL_CODE := module kernel-patches userland/lib/unwind/plain
PACKAGES_lint-old-c += python3
lint-old-c: | setup
	$(call say,LINT,gnu89 and GCC 4.4)
	$(Q)mk/check_old_c.py $(KERNEL_CODE)

lint-checkpatch:
	$(call say,LINT,checkpatch)
	$(Q)$(call each,$(C_FILES)) $(LINUX_SRC)/scripts/checkpatch.pl --file

lint-format:
	$(call say,LINT,clang-format)
	$(Q)$(call each,$(C_FILES) $(filter %.cc,$(SOURCES))) clang-format --dry-run -Werror

# $(call tidy,FILES[,FLAGS]) and $(call sparse,FILES[,FLAGS])
tidy = $(call each,$(1)) sh -c 'clang-tidy --quiet "$$@" -- --target=$(TRIPLE_armhf) \
	$(LINT_FLAGS) $(2) -idirafter /usr/include 2>&1 | { ! grep -v " generated\.$$"; }' clang-tidy
sparse = $(call each,$(1)) -n1 sparse --arch=arm -m32 -mfloat-abi=hard -Wsparse-error -nostdinc \
	$(LINT_FLAGS) $(2) -isystem "$$($(TRIPLE_armhf)-gcc -print-file-name=include)" \
	-isystem /usr/$(TRIPLE_armhf)/include -D__STDC_NO_VLA__

lint-tidy:
	$(call say,LINT,clang-tidy)
	$(Q)$(call tidy,$(filter-out $(LIBPERF_USER),$(USER_C_FILES)))
	$(Q)$(call tidy,$(filter $(LIBPERF_USER),$(USER_C_FILES)),$(LIBPERF_CFLAGS))

lint-sparse:
	$(call say,LINT,sparse)
	$(Q)$(call sparse,$(filter-out $(LIBPERF_USER) $(DWARF_READER), \
		$(filter userland/%,$(USER_C_FILES))))
	$(Q)$(call sparse,$(filter $(DWARF_READER),$(USER_C_FILES)),-idirafter /usr/include)
	$(Q)$(call sparse,$(filter $(LIBPERF_USER),$(USER_C_FILES)),$(LIBPERF_CFLAGS))

lint-shell:
	$(call say,LINT,shellcheck)
	$(Q)$(call each,$(SHELL_FILES)) shellcheck -x

lint-python:
	$(call say,LINT,flake8 and mypy)
	$(Q)$(call each,$(PYTHON_FILES)) flake8 --max-line-length=100
	$(Q)for dir in $(sort $(dir $(filter-out selftests/%,$(PYTHON_FILES)))) selftests/lib; do \
		mypy --strict --no-error-summary --cache-dir=$(B)/mypy $$dir || exit; done
