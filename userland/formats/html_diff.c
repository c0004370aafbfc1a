// SPDX-License-Identifier: GPL-2.0
/* The page of a comparison: a flame graph that is coloured by change. page/data.js reads it. */
#include "formats/diff.h"
#include "formats/page.h"
#include "formats/text.h"

#define MAX_CAUSES 3

static int64_t rounded(double weight)
{
	return weight < 0x1p53 ? weight + 0.5 : 0x1p53;
}

/* Shape: the stack, and whether its total has changed beyond noise. Amounts: its own, in A and in B. */
static json_t *write_view(FILE *out, const struct compared_view *compared, size_t index)
{
	const struct view *view = compared->view;
	struct rows rows = begin_rows(out, "changes", index);

	for (size_t i = 0; i < compared->stacks.count; i++) {
		const struct compared *node = compared->stacks.entries[i];
		const uint32_t shape[MAX_SHAPE] = { node->stack->id, !is_noise(&node->total) };

		put_row(&rows, shape, 2,
			(const int64_t[]){ rounded(node->self.before), rounded(node->self.after) },
			2);
	}
	end_rows(&rows);
	return json_pack("{ss,ss,sb}", "name", view->name, "unit", view->unit, "changed",
			 !is_noise(&compared->all));
}

static void add_findings(json_t *findings, const struct report *report,
			 const struct compared_view *compared)
{
	const struct view *view = compared->view;

	json_array_append_new(
		findings, json_pack("[ss[]]", view_title(view),
				    name_printf("%s%s", change_text(report, view, &compared->all),
						is_noise(&compared->all) ? " (noise)" : "")));
	for (size_t i = 0; i < compared->functions.count && i < MAX_CAUSES; i++) {
		const struct compared *function = compared->functions.entries[i];

		if (!is_noise(shown_change(function)))
			json_array_append_new(
				findings,
				json_pack("[ss[]]", function->frame->name,
					  change_text(report, view, shown_change(function))));
	}
}

void write_diff_html(const struct comparison *comparison, const struct report *report)
{
	json_t *views = json_array(), *shown_notes = json_array();
	json_t *findings = json_pack("[[ss[]]]", "Scale", comparison->scale_text);
	const struct profile *before = comparison->profiles[BEFORE],
			     *after = comparison->profiles[AFTER];
	const char *const *notes;
	uint64_t cut = 0, recorded = 0;

	begin_page(report->out);
	for (size_t i = 0; i < comparison->nr_views; i++) {
		const struct compared_view *view = &comparison->views[i];

		json_array_append_new(views, write_view(report->out, view, i));
		add_findings(findings, report, view);
		cut += view->first_view->event->nr_cut + view->view->event->nr_cut;
		recorded += view->first_view->event->nr_recorded + view->view->event->nr_recorded;
	}
	for (size_t i = 0, count = get_notes(&notes); i < count; i++)
		if (concerns_comparison(notes[i]))
			json_array_append_new(shown_notes, json_string(notes[i]));
	end_page(report->out,
		 json_pack("{sb,ss,si,si,sI,sI,sI,sI,so,s[s],s[],s[],so,so}", "isDiff", true,
			   "command",
			   name_printf("from %s to %s", before->reader.input.name,
				       after->reader.input.name),
			   "from", 0, "to", 0, "lost", (json_int_t)(before->lost + after->lost),
			   "cut", (json_int_t)cut, "recorded", (json_int_t)recorded, "pageSize",
			   (json_int_t)after->reader.start->page_size, "notes", shown_notes,
			   "states", state_names[STATE_RUNNING], "stops", "threads", "findings",
			   findings, "views", views));
}
