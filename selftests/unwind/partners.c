// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "partners.h"

#define MAX_PIECES 32

static void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

void partners_hand_in(struct partners *partners)
{
	for (uint32_t i = 0; i < partners->nr_lessons; i++)
		if (!unwind_store_learn(partners->live.store, &partners->lessons[i]))
			abort();
	partners->nr_lessons = 0;
}

static void keep_lesson(void *context, const struct unwind_lesson *lesson)
{
	struct partners *partners = context;

	if (partners->nr_lessons == PARTNERS_LESSONS)
		partners_hand_in(partners);
	partners->lessons[partners->nr_lessons++] = *lesson;
}

struct partners *partners_new(size_t store_size, uint32_t recent_size,
			      bool (*place)(void *, uint32_t, struct unwind_place *))
{
	struct partners *partners = zeroed(sizeof(*partners));

	partners->live.store = unwind_store_init(zeroed(store_size), store_size);
	partners->live.recent = zeroed(recent_size);
	partners->live.recent_size = recent_size;
	partners->bounds.usual_size = 16 << 10;
	partners->teacher.place = place;
	partners->teacher.hand_in = keep_lesson;
	partners->teacher.context = partners;
	return partners;
}

void partners_free(struct partners *partners)
{
	free(partners->live.store);
	free(partners->live.recent);
	free(partners);
}

/* One piece for each run of pages that are there. */
static uint32_t copy_span(struct partners *partners, struct unwind_span span,
			  struct unwind_range *pieces, uint32_t count)
{
	for (uint32_t at = span.start, size; at < span.end; at += size) {
		const char *page = partners->live.page(partners->live.context, at & -UNWIND_PAGE);
		struct unwind_range *last = &pieces[count - !!count];
		char *bytes;

		size = UNWIND_PAGE - at % UNWIND_PAGE;
		size = size < span.end - at ? size : span.end - at;
		if (!page)
			continue;
		if (!count || last->start + last->size != at) {
			if (count == MAX_PIECES)
				break;
			last = &pieces[count++];
			*last = (struct unwind_range){ NULL, at, 0 };
		}
		bytes = realloc((void *)last->bytes, last->size + size);
		if (!bytes)
			abort();
		memcpy(bytes + last->size, page + at % UNWIND_PAGE, size);
		last->bytes = bytes;
		last->size += size;
		partners->nr_copied += size;
	}
	return count;
}

static struct unwind_result finish(struct partners *partners, struct unwinder *unwinder,
				   struct unwind_request request)
{
	struct unwind_miss miss = { partners->live.pid, unwind_store_epoch(partners->live.store),
				    &partners->outcome, .request = &request };
	struct unwind_range pieces[MAX_PIECES];
	struct unwind_span spans[2];
	uint32_t nr_spans =
		unwind_live_rest(&partners->live, &partners->outcome, &partners->bounds, spans);

	request.nr_stacks = 0;
	for (uint32_t i = 0; i < nr_spans; i++)
		request.nr_stacks = copy_span(partners, spans[i], pieces, request.nr_stacks);
	request.stacks = pieces;
	request.history = NULL;
	request.progress = &partners->outcome.progress;
	miss.result = unwind(unwinder, &request);
	unwind_teach(&partners->teacher, unwinder, &miss);
	while (request.nr_stacks--)
		free((void *)pieces[request.nr_stacks].bytes);
	return miss.result;
}

struct unwind_result partners_walk(struct partners *partners, struct unwinder *unwinder,
				   const struct unwind_request *request)
{
	const struct unwind_outcome *outcome = &partners->outcome;

	partners->nr_copied = 0;
	partners->live.regs = request->regs;
	partners->live.frames = request->frames;
	partners->live.max_frames = request->max_frames;
	unwind_live(&partners->live, &partners->outcome);
	if (outcome->verdict > UNWIND_LIVE_FULL)
		return finish(partners, unwinder, *request);
	return (struct unwind_result){
		.nr_frames = outcome->progress.nr_frames,
		.stop = outcome->verdict == UNWIND_LIVE_WHOLE ? UNWIND_WHOLE : UNWIND_DEPTH_LIMIT,
	};
}
