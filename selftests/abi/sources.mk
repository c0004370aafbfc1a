# SPDX-License-Identifier: GPL-2.0

ABI_COMMON := harness.c event.c
ABI_TEST := scene.c known_regs.S samples.c attributes.c bad_pointers.c callchains.c switches.c \
	aborts.c hotplug.c shared_ring.c tasks.c
