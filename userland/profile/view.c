// SPDX-License-Identifier: GPL-2.0
#include "profile/view.h"

struct view view_of(const struct event *event)
{
	struct view view = { .name = event->name, .event = event, .unit = "count" };

	if (event_is_wall_time(event))
		view.unit = "nanoseconds";
	else if (event->kind == EVENT_COW)
		view.unit = "pages";
	return view;
}

struct view view_of_fault_time(const struct event *event)
{
	return (struct view){
		.name = "fault-time",
		.event = event,
		.unit = "nanoseconds",
		.weight = event_field(event, "duration"),
		.split = event_field(event, "outcome"),
	};
}

uint64_t view_weight(const struct view *view, const struct sample *sample)
{
	uint64_t value;

	if (!view->weight)
		return sample->weight;
	/* With -c N, a sample stands for N events. */
	value = sample_integer(sample, view->weight);
	return view->weight->is_signed && (int64_t)value < 0 ? 0 : value * sample->weight;
}

/* Making a tag takes several look-ups by string, and a view has few different ones. */
static const struct frame *tag_of(const char *field, const char *value)
{
	static struct table tags;
	struct {
		struct key key;
		const struct frame *frame;
	} *tag = table_get(&tags, (uintptr_t)field, (uintptr_t)value, sizeof(*tag));

	if (!tag->frame && field)
		tag->frame = frame_tag(name_printf("%s=%s", field, value));
	else if (!tag->frame)
		tag->frame =
			*value == '[' ? frame_get(value, name_of(""), FRAME_TAG) : frame_tag(value);
	return tag->frame;
}

const struct frame *view_tag(const struct view *view, const struct sample *sample)
{
	const struct trace_field *field = view->split;
	bool is_outcome;

	if (view->split_by_mapping && sample->mapping)
		return tag_of(NULL, sample->mapping);
	if (!field)
		return NULL;
	is_outcome = view->event->kind == EVENT_FAULTS && !strcmp(field->name, "outcome");
	return tag_of(is_outcome ? NULL : field->name, sample_text(view->event, sample, field));
}

struct stack *view_stack(const struct view *view, const struct sample *sample)
{
	const struct frame *tag = view_tag(view, sample);

	return tag ? stack_push(sample->stack, tag) : sample->stack;
}

const struct stack *view_owner(const struct view *view, const struct stack *stack)
{
	const struct event *event = view->event;

	while (stack && stack->frame->kind == FRAME_TAG && stack->caller)
		stack = stack->caller;
	if (event->kind != EVENT_WAITS && event->recorded->type != PERF_TYPE_TRACEPOINT)
		return stack;
	for (const struct stack *at = stack; at && at->frame->kind != FRAME_TAG; at = at->caller)
		if (at->frame->kind != FRAME_KERNEL)
			return at;
	return stack;
}

struct tally *tally_add(struct table *tallies, uint64_t first, uint64_t second, uint64_t weight)
{
	struct tally *tally = table_get(tallies, first, second, sizeof(*tally));

	if (!tally->count++)
		tally->rank = tallies->count;
	tally->weight += weight;
	return tally;
}

void tally_stack(struct table *tallies, uint64_t first, const struct view *view,
		 const struct sample *sample)
{
	struct stack *stack = view_stack(view, sample);
	struct tally *tally = tally_add(tallies, first, stack_id(stack), view_weight(view, sample));

	tally->idle_weight += sample->is_idle ? sample->weight : 0;
	if (tally->count > 1)
		return;
	tally->stack = stack;
	tally->name = sample->comm;
	tally->tagged = stack != sample->stack || sample->state;
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->weight, a->weight) ?: compare_numbers(a->rank, b->rank);
}

void tally_sort(struct table *tallies)
{
	sort(tallies->entries, tallies->count, sizeof(void *), compare_tallies);
}
