// SPDX-License-Identifier: GPL-2.0
/* The text report of one function's callers and callees. */
#include "formats/text.h"

/* A caller or a callee. A stack counts once in it, however often recursion passes through it. */
struct neighbour {
	struct key key;
	const struct frame *frame;
	uint64_t total;
	uint64_t self; /* of the function when this calls it, or of this when the function does */
	const struct tally *last_counted;
};

struct call_graph {
	const struct view *view;
	struct table stacks;
	struct table callers, callees;
	uint64_t all, total, self;
};

struct call_graphs {
	struct call_graph *all;
	size_t count;
};

static void add_sample(void *context, struct event *event, const struct sample *sample)
{
	const struct call_graphs *graphs = context;

	for (struct call_graph *graph = graphs->all; graph < graphs->all + graphs->count; graph++)
		if (graph->view->event == event)
			tally_stack(&graph->stacks, 0, graph->view, sample);
}

static void add_neighbour(struct table *table, const struct frame *frame, const struct tally *tally,
			  bool is_self)
{
	struct neighbour *neighbour =
		table_get(table, (uintptr_t)frame->name, frame->kind, sizeof(*neighbour));

	neighbour->frame = frame;
	neighbour->total += neighbour->last_counted == tally ? 0 : tally->weight;
	neighbour->self += is_self ? tally->weight : 0;
	neighbour->last_counted = tally;
}

/* A wait's reason and a field's value are not calls. */
static const struct stack *innermost_function(const struct stack *stack)
{
	while (stack && stack->frame->kind == FRAME_TAG)
		stack = stack->caller;
	return stack;
}

static void add_stack(struct call_graph *graph, const struct tally *tally, const char *function)
{
	const struct stack *innermost = innermost_function(tally->stack), *callee = NULL;
	bool found = false;

	for (const struct stack *at = innermost; at; callee = at, at = at->caller) {
		if (at->frame->function != function || at->frame->kind == FRAME_TAG)
			continue;
		found = true;
		add_neighbour(&graph->callers,
			      at->caller ? at->caller->frame : frame_tag("no caller"), tally,
			      !callee);
		if (callee)
			add_neighbour(&graph->callees, callee->frame, tally, callee == innermost);
		else
			graph->self += tally->weight;
	}
	graph->all += tally->weight;
	graph->total += found ? tally->weight : 0;
}

static int compare_neighbours(const void *left, const void *right)
{
	const struct neighbour *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->total, a->total) ?: strcmp(a->frame->name, b->frame->name);
}

static void print_neighbours(const struct report *report, const struct call_graph *graph,
			     struct table *table, const char *what)
{
	const struct view *view = graph->view;

	sort(table->entries, table->count, sizeof(void *), compare_neighbours);
	if (table->count)
		fprintf(report->out, "\n%19s %12s  %s\n", "total", "self", what);
	for (size_t i = 0; i < table->count && i < report->top; i++) {
		const struct neighbour *neighbour = table->entries[i];
		const struct frame *frame = neighbour->frame;

		fprintf(report->out, "%5.1f%% %12s %12s  %s",
			100.0 * neighbour->total / graph->total,
			weight_text(report, view, neighbour->total),
			neighbour->self ? weight_text(report, view, neighbour->self) : "-",
			frame->name);
		if (frame->kind == FRAME_INLINED)
			fputs("  (inlined)", report->out);
		else if (*frame->library)
			fprintf(report->out, "  (%s)", lbasename(frame->library));
		fputc('\n', report->out);
	}
	if (table->count > report->top)
		fprintf(report->out, "and %zu more\n", table->count - report->top);
}

static void print_graph(const struct report *report, struct call_graph *graph, const char *function)
{
	const struct view *view = graph->view;

	print_heading(report, "%s in %s", view_title(view), function);
	fprintf(report->out, "total %s (%.1f%% of all), self %s (%.1f%%)\n",
		weight_text(report, view, graph->total), 100.0 * graph->total / graph->all,
		graph->self ? weight_text(report, view, graph->self) : "0",
		100.0 * graph->self / graph->all);
	print_neighbours(report, graph, &graph->callers, "caller");
	print_neighbours(report, graph, &graph->callees, "callee");
}

static void __attribute__((noreturn)) refuse_function(const char *function)
{
	const char *const *notes;

	for (size_t i = 0, count = get_notes(&notes); i < count; i++)
		warnx("%s", notes[i]);
	for (size_t i = 0; i < all_frames.count; i++) {
		const struct frame *frame = all_frames.entries[i];

		if (frame->kind != FRAME_TAG && frame->function != function &&
		    strcasestr(frame->function, function))
			errx(1, "no sample is in a function named '%s': did you mean '%s'?",
			     function, frame->function);
	}
	errx(1,
	     "no sample is in a function named '%s': spell it as the report does, without parameters",
	     function);
}

void write_callers(const struct report *report, const char *function)
{
	struct call_graphs graphs = {};
	bool found = false;

	for (size_t i = 0; i < report->nr_views; i++)
		APPEND(graphs.all, graphs.count)->view = &report->views[i];
	profile_load(report->profile, &(struct listener){ add_sample, .context = &graphs });
	for (size_t i = 0; i < graphs.count; i++) {
		for (size_t n = 0; n < graphs.all[i].stacks.count; n++)
			add_stack(&graphs.all[i], graphs.all[i].stacks.entries[n], function);
		found = found || graphs.all[i].total;
	}
	if (!found)
		refuse_function(function);

	print_outline(report);
	for (size_t i = 0; i < graphs.count; i++) {
		if (graphs.all[i].total)
			print_graph(report, &graphs.all[i], function);
		table_clear(&graphs.all[i].stacks);
		table_clear(&graphs.all[i].callers);
		table_clear(&graphs.all[i].callees);
	}
	free(graphs.all);
}
