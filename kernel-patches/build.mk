# SPDX-License-Identifier: GPL-2.0
#
# make series, apply and revert. The recipe takes its paths from the environment, where they
# may hold any character.

SERIES_PACKAGES := python3 coccinelle diffutils git
SERIES := PYTHONPATH=kernel-patches /usr/bin/python3 -B -m series

# These need no compiler and no kernel source of Debian's, so they do without "setup".
.PHONY: series apply revert
series apply revert: export SERIES_KDIR := $(value KDIR)
series apply revert: export SERIES_OUT := $(value OUT)
series apply revert:
	$(Q)scripts/install-packages $(SERIES_PACKAGES)
	$(Q)$(SERIES) $@ --kdir="$$SERIES_KDIR" --out="$$SERIES_OUT" --with="$$WITH" --skip="$$SKIP"
