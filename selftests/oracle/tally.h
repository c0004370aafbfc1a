/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the oracle's verdicts. */
#ifndef ORACLE_TALLY_H
#define ORACLE_TALLY_H

#include "lib/unwind/unwind.h"

struct verdict {
	bool wrong; /* a frame is not the true one, or a part of the stack was called whole */
	bool borrowed;
	uint8_t stop;
	uint32_t address; /* of the frame whose rule failed */
};

struct tally_site *tally_site(uint32_t pc);
void tally_add(struct tally_site *site, struct verdict verdict, uint32_t stack_bytes);
void tally_unjudged(void);

/* Lines of "count NAME N", "depth BYTES N" and "fault N REASON ADDRESS FILE". */
void tally_write(const char *path);

#endif
