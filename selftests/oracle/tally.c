// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "layout.h"
#include "tally.h"

#define NR_SITES (1u << 20)
#define NR_DEPTHS 33

struct tally_site {
	uint32_t pc;
	bool checked, failed;
	/* Failures at this address, whichever instruction was being checked. */
	uint64_t faults;
	const char *reason, *file;
	uint32_t file_address;
};

static struct tally_site sites[NR_SITES];
static uint64_t whole, incomplete, wrong, unjudged, borrowed, depths[NR_DEPTHS];
static uint32_t nr_sites;

struct tally_site *tally_site(uint32_t pc)
{
	uint32_t index = pc / 2;

	while (sites[index % NR_SITES].pc && sites[index % NR_SITES].pc != pc)
		index += 40503;
	if (!sites[index % NR_SITES].pc && ++nr_sites == NR_SITES)
		errx(1, "oracle: too many distinct instructions");
	sites[index % NR_SITES].pc = pc;
	return &sites[index % NR_SITES];
}

void tally_add(struct tally_site *site, struct verdict verdict, uint32_t stack_bytes)
{
	struct tally_site *culprit;

	site->checked = true;
	depths[stack_bytes > 1 ? 32 - __builtin_clz(stack_bytes - 1) : 0]++;
	if (!verdict.wrong && verdict.stop == UNWIND_WHOLE) {
		whole++;
		borrowed += verdict.borrowed;
		return;
	}
	wrong += verdict.wrong;
	incomplete += !verdict.wrong;
	site->failed = true;
	culprit = tally_site(verdict.address);
	if (!culprit->faults++) {
		culprit->file_address = verdict.address;
		culprit->file = layout_name(&culprit->file_address);
	}
	if (verdict.wrong || !culprit->reason)
		culprit->reason = verdict.wrong ? "WRONG" : unwind_stop_name(verdict.stop);
}

void tally_unjudged(void)
{
	unjudged++;
}

void tally_write(const char *path)
{
	FILE *out = fopen(path, "we");
	uint32_t checked = 0, failed = 0;

	if (!out)
		err(1, "oracle: %s", path);
	for (const struct tally_site *site = sites; site < sites + NR_SITES; site++) {
		checked += site->checked;
		failed += site->failed;
		if (site->faults)
			fprintf(out, "fault %" PRIu64 " %s %x %s\n", site->faults, site->reason,
				site->file_address, site->file);
	}
	for (int i = 0; i < NR_DEPTHS; i++)
		if (depths[i])
			fprintf(out, "depth %llu %" PRIu64 "\n", 1ull << i, depths[i]);
	fprintf(out, "count whole %" PRIu64 "\ncount incomplete %" PRIu64 "\n", whole, incomplete);
	fprintf(out, "count wrong %" PRIu64 "\ncount unjudged %" PRIu64 "\n", wrong, unjudged);
	fprintf(out, "count borrowed %" PRIu64 "\n", borrowed);
	fprintf(out, "count addresses %u\ncount failed_addresses %u\n", checked, failed);
	if (fclose(out))
		err(1, "oracle: %s", path);
}
