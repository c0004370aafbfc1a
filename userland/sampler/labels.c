// SPDX-License-Identifier: MIT
#include "lib/sys/sys.h"
#include "sampler/recording.h"
#include "sampler/thread.h"

#define MAX_NAMES 16384
#define NAME_SLOTS (2 * MAX_NAMES)

/* Number 0 stands for every name that did not fit. */
#define OVERFLOW_NAME "[too many labels]"

struct name {
	const char *text;
	uint32_t recording; /* the last one that was told of it */
};

/* A hash table that only grows, so that a push takes no lock. */
static uint32_t slots[NAME_SLOTS];
static struct name names[MAX_NAMES];
static uint32_t nr_names;
static char texts[1 << 20];
static uint32_t texts_used;

size_t name_length(const char *name)
{
	size_t length = strnlen(name, ARMSTACK_MAX_NAME);

	/* Never half of a UTF-8 character. */
	while (length > ARMSTACK_MAX_NAME - 3 && (name[length] & 0xc0) == 0x80)
		length--;
	return length;
}

static uint32_t add_name(const char *name, size_t length)
{
	int text = claim(&texts_used, length + 1, sizeof(texts));
	int number = text < 0 ? 0 : claim(&nr_names, 1, MAX_NAMES - 1) + 1;

	if (number)
		names[number].text = memcpy(texts + text, name, length);
	return number;
}

static uint32_t number_of(const char *name)
{
	size_t length = name_length(name);
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = (hash + (uint8_t)name[i]) * 0x9e3779b1;
	for (uint32_t slot = hash >> 16;; slot++) {
		uint32_t *at = &slots[slot % NAME_SLOTS], number = load_acquire(at);

		if (!number) {
			uint32_t added = add_name(name, length);

			if (!added ||
			    __atomic_compare_exchange_n(at, &number, added, false, __ATOMIC_ACQ_REL,
							__ATOMIC_ACQUIRE))
				return added;
		}
		if (!strncmp(names[number].text, name, length) && !names[number].text[length])
			return number;
	}
}

void armstack_label_push_at(const char *name, const void *local)
{
	struct thread *thread = thread_self();
	struct label_stack *labels;

	if (!thread)
		return;
	labels = &thread->labels;
	if (labels->depth < ARMSTACK_MAX_LABELS) {
		labels->entries[labels->depth].number = number_of(name ? name : "");
		labels->entries[labels->depth].anchor = (uintptr_t)local;
	}
	/* The handler, on this same thread, must not see the entry before it is whole. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	labels->depth++;
}

void armstack_label_push(const char *name)
{
	/* The caller's SP, which is the lowest address of its frame. */
	armstack_label_push_at(name, __builtin_dwarf_cfa());
}

void armstack_label_pop(void)
{
	struct thread *thread = thread_self();

	if (thread && thread->labels.depth)
		thread->labels.depth--;
}

static uint64_t label_frame(uint32_t number, struct perfdata_writer *writer)
{
	struct perfdata_label label = { .pid = recording.pid, .number = number };
	struct name *name = &names[number];

	if (load_acquire(&name->recording) != recording.id) {
		perfdata_write(writer, &(struct perfdata_record){ PERFDATA_LABEL,
								  .text = number ? name->text :
										   OVERFLOW_NAME,
								  .label = &label });
		/* Other threads rely on it from here on. */
		recording_flush(writer);
		store_release(&name->recording, recording.id);
	}
	return PERFDATA_LABEL_BASE + number;
}

/* The first frame on the outermost stack, if a signal stack lies above that; else 0. */
static uint32_t last_descent(const struct unwind_frame *frames, uint32_t count)
{
	while (--count && unwind_frame_sp(&frames[count - 1]) <= unwind_frame_sp(&frames[count]))
		;
	return count;
}

static uint64_t native_frame(const struct unwind_frame *frame)
{
	return unwind_frame_address(frame) - !unwind_frame_is_exact(frame);
}

uint32_t labels_merge(const struct label_stack *labels, struct java_merge *java,
		      struct walker *walker, uint32_t nr_frames, struct perfdata_writer *writer)
{
	const struct unwind_frame *frames = walker->frames;
	uint32_t left = !labels				    ? 0 :
			labels->depth < ARMSTACK_MAX_LABELS ? labels->depth :
							      ARMSTACK_MAX_LABELS;
	uint32_t descent = left ? last_descent(frames, nr_frames) : 0;
	bool has_java = java && java->next != java->end;
	uint64_t *next = walker->callchain;

	*next++ = PERF_CONTEXT_USER;
	for (uint32_t i = 0; i < nr_frames; i++) {
		uint32_t nr_methods;

		for (; left && i + 1 < nr_frames; left--) {
			uint32_t anchor = labels->entries[left - 1].anchor;

			if (anchor >= unwind_frame_sp(&frames[i + 1]) ||
			    (i < descent && anchor < unwind_frame_sp(&frames[0])))
				break;
			*next++ = label_frame(labels->entries[left - 1].number, writer);
		}
		nr_methods =
			has_java ? perfdata_copy_java(next, java, &frames[i], nr_frames - i) : 0;
		next += nr_methods;
		/* A trace of Dalvik's JIT has no name but that of its method. */
		if (!nr_methods ||
		    !layout_generated_code.holds(&walker->layout, unwind_frame_address(&frames[i])))
			*next++ = native_frame(&frames[i]);
	}
	/* Their functions are in the part of the stack that was cut off. */
	while (left)
		*next++ = label_frame(labels->entries[--left].number, writer);
	return next - walker->callchain;
}
