# SPDX-License-Identifier: GPL-2.0
#
# html.c embeds the page with .incbin, which the compiler's dependency files do not show.

$(foreach flavour,$(FLAVOURS),$(B)/$(flavour)/userland/report/html.o): \
	$(wildcard userland/report/page/*)
