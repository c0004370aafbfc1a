// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "agreement.h"
#include "layout.h"
#include "tally.h"

#define NR_SITES (1u << 20)
#define NR_DEPTHS 33
#define MAX_FUNCTION_SIZE (64 << 10)

struct tally_site {
	uint32_t pc;
	bool checked, failed;
	bool called, follows_call;
	/* Failures at this address, whichever instruction was being checked. */
	uint64_t cuts, wrong;
	const char *reason, *file;
	uint32_t file_address;
};

/* A run of verdicts with the same gap. */
struct gap {
	struct tally_site *culprit;
	uint32_t outside;
	uint64_t count;
};

static struct tally_site sites[NR_SITES];
static uint64_t whole, incomplete, wrong, unjudged, borrowed, unwound, depths[NR_DEPTHS];
static uint32_t nr_sites;
static __thread struct gap gaps[SHADOW_MAX_DEPTH];
static __thread uint32_t nr_gaps;

static struct tally_site *slot_of(uint32_t pc)
{
	uint32_t index = pc / 2;

	while (sites[index % NR_SITES].pc && sites[index % NR_SITES].pc != pc)
		index += 40503;
	return &sites[index % NR_SITES];
}

struct tally_site *tally_site(uint32_t pc)
{
	struct tally_site *site = slot_of(pc);

	if (!site->pc && ++nr_sites == NR_SITES)
		errx(1, "oracle: too many distinct instructions");
	site->pc = pc;
	return site;
}

void tally_call(struct tally_site *site, uint32_t return_address)
{
	site->called = true;
	tally_site(return_address)->follows_call = true;
}

bool tally_follows_call(uint32_t address)
{
	return slot_of(address)->follows_call;
}

static void add_gap(struct tally_site *culprit, uint32_t outside)
{
	struct gap *last = &gaps[nr_gaps ? nr_gaps - 1 : 0];

	if (nr_gaps && last->culprit == culprit && last->outside == outside)
		last->count++;
	else if (nr_gaps < SHADOW_MAX_DEPTH)
		gaps[nr_gaps++] = (struct gap){ culprit, outside, 1 };
}

void tally_settle_gaps(uint32_t depth)
{
	for (; nr_gaps; nr_gaps--) {
		const struct gap *gap = &gaps[nr_gaps - 1];

		if (depth >= gap->outside)
			continue;
		gap->culprit->wrong -= gap->count;
		wrong -= gap->count;
		whole += gap->count;
		unwound += gap->count;
	}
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
	if (!culprit->file) {
		culprit->file_address = verdict.address;
		culprit->file = layout_name(&culprit->file_address);
	}
	culprit->wrong += verdict.wrong;
	culprit->cuts += !verdict.wrong;
	if (!verdict.wrong)
		culprit->reason = unwind_stop_name(verdict.stop);
	if (verdict.outside_gap)
		add_gap(culprit, verdict.outside_gap);
}

void tally_unjudged(void)
{
	unjudged++;
}

/* A stripped file's function is known by the nearest address below that was seen to be called. */
static void write_fault(FILE *out, const struct tally_site *site, uint64_t count,
			const char *reason)
{
	uint32_t back = 0;

	if (!count)
		return;
	while (back < MAX_FUNCTION_SIZE && !slot_of(site->pc - back)->called)
		back += 2;
	fprintf(out, "fault %" PRIu64 " %s %x %x %s\n", count, reason, site->file_address,
		site->file_address - (back < MAX_FUNCTION_SIZE ? back : 0), site->file);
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
		write_fault(out, site, site->cuts, site->reason);
		write_fault(out, site, site->wrong, "WRONG");
	}
	for (int i = 0; i < NR_DEPTHS; i++)
		if (depths[i])
			fprintf(out, "depth %llu %" PRIu64 "\n", 1ull << i, depths[i]);
	fprintf(out, "count whole %" PRIu64 "\ncount incomplete %" PRIu64 "\n", whole, incomplete);
	fprintf(out, "count wrong %" PRIu64 "\ncount unjudged %" PRIu64 "\n", wrong, unjudged);
	fprintf(out, "count borrowed %" PRIu64 "\ncount unwound %" PRIu64 "\n", borrowed, unwound);
	fprintf(out, "count addresses %u\ncount failed_addresses %u\n", checked, failed);
	agreement_write(out);
	if (fclose(out))
		err(1, "oracle: %s", path);
}
