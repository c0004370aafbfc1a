# SPDX-License-Identifier: GPL-2.0

DEMO_ROOT := $(B)/demo-root

# Built as Debian builds C: Thumb-2, with no frame pointers and no unwind tables.
$(DEMO_ROOT)/usr/bin/freeze: $(call objects,arm,demo/freeze.c)
	$(call link,arm,-pthread)

$(DEMO_ROOT)/demo.sh: demo/demo.sh
	$(copy)

.PHONY: demo
PACKAGES_demo += $(GUEST_PACKAGES)
demo: guest $(DEMO_ROOT)/usr/bin/freeze $(DEMO_ROOT)/demo.sh
	$(Q)IN=$(DEMO_ROOT) OUT=$(B)/demo $(RUN_GUEST) /demo.sh
	@printf '\nOpen %s in a browser. The recordings are beside it.\n' '$(B)/demo/report.html'
