// SPDX-License-Identifier: GPL-2.0
#include "lib/heap/heap.h"
#include "lib/perfdata/order.h"

static bool is_untimed(const struct perfdata_record *record)
{
	return record->type == PERFDATA_NOTICE || record->type == PERFDATA_LABEL ||
	       record->type == PERFDATA_FILE_PATH || record->type == PERFDATA_FILE_BYTES;
}

void order_note(struct order *order, const struct perfdata_record *record)
{
	size_t chunk = record->offset / ORDER_CHUNK_SIZE;

	while (order->nr_chunks <= chunk)
		*APPEND(order->earliest, order->nr_chunks) = UINT64_MAX;
	if (is_untimed(record))
		APPEND(order->untimed, order->nr_untimed)->offset = record->offset;
	else if (record->type != PERF_RECORD_KSYMBOL)
		order->earliest[chunk] = min_u64(order->earliest[chunk], record->stamp.time);
}

static void hold(struct order *order, struct place place)
{
	if (order->nr_held == order->capacity) {
		order->capacity = 2 * order->capacity + 1;
		order->held = xrealloc(order->held, order->capacity * sizeof(place));
	}
	order->held[order->nr_held++] = place;
}

void order_rewind(struct order *order)
{
	for (size_t i = order->nr_chunks; i-- > 1;)
		order->earliest[i - 1] = min_u64(order->earliest[i - 1], order->earliest[i]);
	order->nr_held = 0;
	for (size_t i = 0; i < order->nr_untimed; i++)
		hold(order, order->untimed[i]);
	order->next = 0;
	order->nr_ready = order->nr_held;
	order->chunk_start = order->nr_held;
	order->nr_left = 0;
}

void order_add(struct order *order, const struct perfdata_record *record)
{
	if (!is_untimed(record))
		hold(order, (struct place){ record->stamp.time, record->offset,
					    record->type == PERF_RECORD_KSYMBOL });
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return compare_numbers(a->time, b->time) ?: compare_numbers(a->offset, b->offset);
}

static void sort_held(struct order *order)
{
	for (size_t i = 1; i < order->nr_held; i++) {
		if (compare_places(&order->held[i - 1], &order->held[i]) > 0) {
			qsort(order->held, order->nr_held, sizeof(struct place), compare_places);
			return;
		}
	}
}

void order_end_chunk(struct order *order, size_t chunk)
{
	bool is_last = chunk + 1 >= order->nr_chunks;
	uint64_t later = is_last ? UINT64_MAX : order->earliest[chunk + 1], earliest = later;

	/* Whatever its stamp says, a kernel symbol holds for all that follows it. */
	for (size_t i = order->nr_held; i-- > order->chunk_start;) {
		if (order->held[i].defines_symbol)
			order->held[i].time = earliest;
		earliest = min_u64(earliest, order->held[i].time);
	}
	order->nr_held -= order->nr_ready;
	if (order->nr_ready)
		memmove(order->held, order->held + order->nr_ready,
			order->nr_held * sizeof(struct place));
	order->chunk_start = order->nr_held;
	order->next = 0;
	order->nr_ready = 0;

	/* In a file that is far out of order, a sort for every chunk would take quadratic time. */
	if (!is_last && order->nr_held < 2 * order->nr_left)
		return;
	sort_held(order);
	order->nr_ready = COUNT_WHILE(i, order->nr_held, order->held[i].time <= later);
	order->nr_left = order->nr_held - order->nr_ready;
}

bool order_next(struct order *order, uint64_t *offset)
{
	if (order->next == order->nr_ready)
		return false;
	*offset = order->held[order->next++].offset;
	return true;
}
