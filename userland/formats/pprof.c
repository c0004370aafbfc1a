// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's profile.proto, gzipped. Each view is a sample type. Each frame is a location, and so is
 * each frame together with those that are inlined in it.
 */
#include <unistd.h>
#include <zlib.h>

#include "formats/formats.h"
#include "symbols/detail.h"

/* Field numbers, from github.com/google/pprof/proto/profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING_TABLE = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,
	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_STR = 2,
	LABEL_NUM = 3,
	MAPPING_ID = 1,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILENAMES = 8,
	MAPPING_HAS_LINE_NUMBERS = 9,
	MAPPING_HAS_INLINE_FRAMES = 10,
	LOCATION_ID = 1,
	LOCATION_MAPPING_ID = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION_ID = 1,
	LINE_LINE = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILENAME = 4,
};

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

#define MAX_VARINT 10
#define FLUSH_SIZE (1 << 16)
/* The ids of locations with inlined frames are above this, and so above those of frames. */
#define INLINED_LOCATIONS (1ULL << 32)

struct message {
	uint8_t *bytes;
	size_t size, capacity;
};

/* A frame, and those that are inlined in it. */
struct location {
	struct key key;
	uint64_t id;
	const struct frame *frame;
	const struct location *inlined;
};

struct pprof {
	const struct report *report;
	gzFile file;
	struct table strings, locations;
	/* The profile, one of its fields, and a field of that. Nesting one empties it. */
	struct message top, outer, inner;
};

static uint8_t *reserve(struct message *message, size_t size)
{
	if (!message->bytes || size > message->capacity - message->size) {
		message->capacity = 2 * (message->size + size);
		message->bytes = xrealloc(message->bytes, message->capacity);
	}
	return message->bytes + message->size;
}

static void put_varint(struct message *message, uint64_t value)
{
	uint8_t *at = reserve(message, MAX_VARINT);

	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	message->size = at - message->bytes;
}

static void put_number(struct message *message, unsigned int field, uint64_t value)
{
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, value);
}

static void put_bytes(struct message *message, unsigned int field, const void *bytes, size_t size)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, size);
	if (size)
		memcpy(reserve(message, size), bytes, size);
	message->size += size;
}

static void nest(struct message *message, unsigned int field, struct message *part)
{
	put_bytes(message, field, part->bytes, part->size);
	part->size = 0;
}

static void flush(struct pprof *pprof)
{
	if (pprof->top.size && !gzwrite(pprof->file, pprof->top.bytes, pprof->top.size))
		err(1, "cannot write the pprof file");
	pprof->top.size = 0;
}

static void end_field(struct pprof *pprof, unsigned int field)
{
	nest(&pprof->top, field, &pprof->outer);
	if (pprof->top.size >= FLUSH_SIZE)
		flush(pprof);
}

/* Fields of a message may come in any order, so a string is written when it is first used. */
static uint64_t string_index(struct pprof *pprof, const char *name)
{
	size_t known = pprof->strings.count;
	struct {
		struct key key;
		uint64_t index;
	} *string = table_get(&pprof->strings, (uintptr_t)name, 0, sizeof(*string));

	if (pprof->strings.count > known) {
		string->index = known;
		put_bytes(&pprof->top, PROFILE_STRING_TABLE, name, strlen(name));
	}
	return string->index;
}

static void put_string(struct pprof *pprof, struct message *message, unsigned int field,
		       const char *name)
{
	put_number(message, field, string_index(pprof, name));
}

static void put_label(struct pprof *pprof, const char *key, const char *name, uint64_t number)
{
	put_string(pprof, &pprof->inner, LABEL_KEY, key);
	if (name)
		put_string(pprof, &pprof->inner, LABEL_STR, name);
	else
		put_number(&pprof->inner, LABEL_NUM, number);
	nest(&pprof->outer, SAMPLE_LABEL, &pprof->inner);
}

/* Takes the inlined frames at the top of a stack, and the frame that they are in. */
static uint64_t take_location(struct pprof *pprof, const struct stack **stack)
{
	struct location *location = NULL;

	for (;;) {
		const struct frame *frame = (*stack)->frame;
		const struct location *inlined = location;

		*stack = (*stack)->caller;
		if (!inlined && frame->kind != FRAME_INLINED)
			return frame->id + 1;
		location = table_get(&pprof->locations, frame->id, (uintptr_t)inlined,
				     sizeof(*location));
		if (!location->frame)
			*location = (struct location){ location->key,
						       INLINED_LOCATIONS + pprof->locations.count,
						       frame, inlined };
		if (frame->kind != FRAME_INLINED)
			return location->id;
	}
}

static void put_sample(struct pprof *pprof, size_t view, const struct tally *tally)
{
	const struct thread *thread = pprof->report->profile->threads[tally->key.first];

	for (const struct stack *stack = tally->stack; stack;)
		put_varint(&pprof->inner, take_location(pprof, &stack));
	nest(&pprof->outer, SAMPLE_LOCATION_ID, &pprof->inner);
	for (size_t i = 0; i < pprof->report->nr_views; i++)
		put_varint(&pprof->inner, i == view ? tally->weight : 0);
	nest(&pprof->outer, SAMPLE_VALUE, &pprof->inner);
	put_label(pprof, "thread", thread->name, 0);
	put_label(pprof, "process", thread->leader->name, 0);
	put_label(pprof, "pid", NULL, thread->pid);
	put_label(pprof, "tid", NULL, thread->tid);
	end_field(pprof, PROFILE_SAMPLE);
}

static void put_view(struct pprof *pprof, size_t index)
{
	const struct view *view = &pprof->report->views[index];
	struct table tallies = {};

	put_string(pprof, &pprof->outer, VALUE_TYPE_TYPE, view->name);
	put_string(pprof, &pprof->outer, VALUE_TYPE_UNIT, view->unit);
	end_field(pprof, PROFILE_SAMPLE_TYPE);

	for (size_t i = 0; i < view->event->nr_samples; i++) {
		const struct sample *sample = &view->event->samples[i];

		tally_stack(&tallies, sample->thread->id, view, sample);
	}
	for (size_t i = 0; i < tallies.count; i++)
		put_sample(pprof, index, tallies.entries[i]);
	table_clear(&tallies);
}

/* The innermost comes first. */
static void put_lines(struct pprof *pprof, const struct location *location)
{
	if (location->inlined)
		put_lines(pprof, location->inlined);
	put_number(&pprof->inner, LINE_FUNCTION_ID, location->frame->id + 1);
	if (location->frame->file)
		put_number(&pprof->inner, LINE_LINE, location->frame->position);
	nest(&pprof->outer, LOCATION_LINE, &pprof->inner);
}

static void put_location(struct pprof *pprof, const struct location *location)
{
	if (location->frame->kind == FRAME_INLINED)
		return;
	put_number(&pprof->outer, LOCATION_ID, location->id);
	put_number(&pprof->outer, LOCATION_MAPPING_ID, 1);
	put_lines(pprof, location);
	end_field(pprof, PROFILE_LOCATION);
}

static void put_frame(struct pprof *pprof, const struct frame *frame)
{
	bool kernel = frame->kind == FRAME_KERNEL;

	put_number(&pprof->outer, FUNCTION_ID, frame->id + 1);
	put_string(pprof, &pprof->outer, FUNCTION_NAME,
		   kernel ? name_printf("%s_[k]", frame->name) : frame->function);
	put_string(pprof, &pprof->outer, FUNCTION_FILENAME, frame->file ?: frame->library);
	end_field(pprof, PROFILE_FUNCTION);
	put_location(pprof, &(struct location){ .id = frame->id + 1, .frame = frame });
}

static void put_summary(struct pprof *pprof)
{
	const struct profile *profile = pprof->report->profile;
	const char *const *notes;
	size_t nr_notes = get_notes(&notes);

	/* This keeps pprof from looking for binaries to take symbols from. */
	put_number(&pprof->outer, MAPPING_ID, 1);
	put_number(&pprof->outer, MAPPING_HAS_FUNCTIONS, true);
	put_number(&pprof->outer, MAPPING_HAS_FILENAMES, wanted_detail.lines);
	put_number(&pprof->outer, MAPPING_HAS_LINE_NUMBERS, wanted_detail.lines);
	put_number(&pprof->outer, MAPPING_HAS_INLINE_FRAMES, wanted_detail.inlined);
	end_field(pprof, PROFILE_MAPPING);

	put_number(&pprof->top, PROFILE_TIME_NANOS,
		   profile->reader.start->wall_time + profile->from);
	put_number(&pprof->top, PROFILE_DURATION_NANOS, profile->to - profile->from);
	put_string(pprof, &pprof->top, PROFILE_DEFAULT_SAMPLE_TYPE, pprof->report->views[0].name);
	put_string(pprof, &pprof->top, PROFILE_COMMENT, profile->command);
	for (size_t i = 0; i < nr_notes; i++)
		put_string(pprof, &pprof->top, PROFILE_COMMENT, notes[i]);
}

void write_pprof(const struct report *report)
{
	struct pprof pprof = { .report = report };

	profile_load(report->profile, &keep_everything);
	pprof.file = gzdopen(dup(fileno(report->out)), "w1");
	if (!pprof.file)
		err(1, "cannot write the pprof file");
	string_index(&pprof, name_of(""));
	for (size_t i = 0; i < report->nr_views; i++)
		put_view(&pprof, i);
	for (size_t i = 0; i < all_frames.count; i++)
		put_frame(&pprof, all_frames.entries[i]);
	for (size_t i = 0; i < pprof.locations.count; i++)
		put_location(&pprof, pprof.locations.entries[i]);
	put_summary(&pprof);
	flush(&pprof);
	if (gzclose_w(pprof.file) != Z_OK)
		err(1, "cannot write the pprof file");

	table_clear(&pprof.strings);
	table_clear(&pprof.locations);
	free(pprof.top.bytes);
	free(pprof.outer.bytes);
	free(pprof.inner.bytes);
}
