/* SPDX-License-Identifier: GPL-2.0 */
/* What the frames of an address show beyond its function: inlined calls, lines and addresses. */
#ifndef SYMBOLS_DETAIL_H
#define SYMBOLS_DETAIL_H

#include "symbols/binary.h"

struct detail {
	bool inlined, lines;
	/* A name, or NULL. The frames of this function have their line, or else their address. */
	const char *function;
};

/* It is set before any frame is made. */
extern struct detail wanted_detail;

static inline bool wants_detail(void)
{
	return wanted_detail.inlined || wanted_detail.lines || wanted_detail.function;
}

/* The frames of one address, outermost first. */
struct site {
	const struct frame *frame;
	const struct site *inlined; /* or NULL */
};

struct site binary_site(struct binary *binary, uint64_t offset);

/* For code that no ELF file describes. */
struct site plain_site(const struct frame *frame, uint64_t address);

#endif
