/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the oracle's verdicts. */
#ifndef ORACLE_TALLY_H
#define ORACLE_TALLY_H

#include "verdict.h"

struct tally_site *tally_site(uint32_t pc);

/* A call has gone to this site, and will return to return_address. */
void tally_call(struct tally_site *site, uint32_t return_address);
bool tally_follows_call(uint32_t address);

void tally_add(struct tally_site *site, struct verdict verdict, uint32_t stack_bytes);
void tally_unjudged(void);

/*
 * The verdicts with a gap count as wrong until a long jump clears them. This thread's next one
 * has come down at depth; call it with UINT32_MAX when a frame in a gap is returned to instead.
 */
void tally_settle_gaps(uint32_t depth);

/* Lines of "count NAME N", "depth BYTES N" and "fault N REASON ADDRESS FUNCTION FILE". */
void tally_write(const char *path);

#endif
