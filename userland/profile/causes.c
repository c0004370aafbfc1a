// SPDX-License-Identifier: GPL-2.0
/*
 * When a function takes longer, so do all its callers, and perhaps a callee that others share. Each
 * of those has the same change in a larger whole, so the one that is furthest beyond noise is the
 * cause. Its samples are then set aside, and the search goes on in the rest.
 */
#include "profile/compare.h"

#define MAX_CAUSES 32
/* In squared deviations. A caller must be better by this, or it could win by chance. */
#define CALLER_HANDICAP 6

/* What the causes so far leave of a function. */
struct remainder {
	struct key key;
	struct compared *function;
	struct change self, total;
	size_t depth; /* of its deepest frame */
};

struct cause {
	struct compared *function;
	bool by_total;
	double score;
	size_t depth;
};

static struct remainder *remainder_of(struct table *remainders, struct compared *function)
{
	struct remainder *rest = table_get(remainders, (uintptr_t)function, 0, sizeof(*rest));

	rest->function = function;
	return rest;
}

static void add_stack(struct table *remainders, const struct compared *leaf)
{
	size_t depth = 0;

	add_recorded(&remainder_of(remainders, leaf->owner)->self, &leaf->self);
	for (const struct compared *node = leaf; node; node = node->caller)
		depth++;
	for (const struct compared *node = leaf; node; node = node->caller, depth--) {
		struct remainder *rest;

		if (!node->function)
			continue;
		rest = remainder_of(remainders, node->function);
		add_recorded(&rest->total, &leaf->self);
		rest->depth = max_u64(rest->depth, depth);
	}
}

static void consider(const struct comparison *comparison, const struct view *view,
		     struct remainder *rest, bool by_total, struct cause *best)
{
	const struct change *whole = by_total ? &rest->function->total : &rest->function->self;
	struct change *change = by_total ? &rest->total : &rest->self;
	double score;

	judge_change(comparison, view, change);
	if (rest->function->is_cause || is_noise(change) || is_noise(whole))
		return;
	score = comparison->deviations * change_size(change) / change->noise;
	score = score * score - (by_total ? CALLER_HANDICAP : 0);
	if (!best->function || score > best->score ||
	    (score == best->score && rest->depth > best->depth))
		*best = (struct cause){ rest->function, by_total, score, rest->depth };
}

static struct cause next_cause(const struct comparison *comparison, const struct view *view,
			       struct compared **leaves, size_t count)
{
	struct table remainders = {};
	struct cause best = {};

	for (size_t i = 0; i < count; i++)
		add_stack(&remainders, leaves[i]);
	for (size_t i = 0; i < remainders.count; i++) {
		consider(comparison, view, remainders.entries[i], false, &best);
		consider(comparison, view, remainders.entries[i], true, &best);
	}
	table_clear(&remainders);
	return best;
}

static bool explains(const struct cause *cause, const struct compared *node)
{
	if (!cause->by_total)
		return node->owner == cause->function;
	while (node && node->function != cause->function)
		node = node->caller;
	return node;
}

void find_causes(const struct comparison *comparison, struct compared_view *view)
{
	struct compared **leaves = xcalloc(view->stacks.count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < view->stacks.count; i++)
		if (((struct compared *)view->stacks.entries[i])->owner)
			leaves[count++] = view->stacks.entries[i];
	for (int round = 0; round < MAX_CAUSES; round++) {
		struct cause cause = next_cause(comparison, view->view, leaves, count);
		size_t left = 0;

		if (!cause.function)
			break;
		cause.function->is_cause = true;
		cause.function->by_total = cause.by_total;
		for (size_t i = 0; i < count; i++)
			if (!explains(&cause, leaves[i]))
				leaves[left++] = leaves[i];
		count = left;
	}
	free(leaves);
}
