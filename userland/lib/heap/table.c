// SPDX-License-Identifier: GPL-2.0
#include "lib/heap/table.h"

static hashval_t hash_key(const void *entry)
{
	const struct key *key = entry;

	return ((key->first * GOLDEN_RATIO + key->second) * GOLDEN_RATIO) >> 32;
}

static int same_key(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct key));
}

void *table_find(const struct table *table, uint64_t first, uint64_t second)
{
	struct key key = { first, second };

	return table->index ? htab_find(table->index, &key) : NULL;
}

void *table_get(struct table *table, uint64_t first, uint64_t second, size_t size)
{
	struct key key = { first, second };
	void **slot;

	if (!table->index)
		table->index = htab_create(16, hash_key, same_key, free);
	slot = htab_find_slot(table->index, &key, INSERT);
	if (!*slot) {
		*slot = xmemdup(&key, sizeof(key), size);
		*APPEND(table->entries, table->count) = *slot;
	}
	return *slot;
}

void table_clear(struct table *table)
{
	if (table->index)
		htab_delete(table->index);
	free(table->entries);
	*table = (struct table){};
}
