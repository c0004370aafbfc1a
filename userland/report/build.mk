# SPDX-License-Identifier: GPL-2.0
#
# page.c embeds the page with .incbin, which the compiler's dependency files do not show.

$(foreach flavour,$(FLAVOURS),$(B)/$(flavour)/userland/report/page.o): \
	$(wildcard userland/report/page/*)
