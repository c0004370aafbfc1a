// SPDX-License-Identifier: GPL-2.0
/*
 * The names that a JIT gives its code. perf-PID.map has lines of "START SIZE NAME", in hexadecimal.
 * A jitdump file has records, as perf's jitdump-specification.txt describes them.
 */
#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"
#include "symbols/binary.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_HEADER_SIZE 40
#define DUMP_LOAD 0
#define DUMP_MOVE 1

struct dump_record {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t start;
	/* Of a load, the address, size and index. Of a move, from, to and size. */
	uint64_t fields[3];
};

struct jit_code {
	uint64_t since, until; /* it came between these times */
	uint32_t start, size;
	const char *name; /* NULL for code that has moved, until it is replayed */
	uint32_t moved_from, number;
	bool is_sure; /* from since on, as it replaced nothing */
};

/* Of a file in the recording: what has come and is not yet whole. */
struct remainder {
	char *bytes;
	size_t size, taken;
	bool is_broken;
};

struct jit {
	struct key key;
	struct jit_code *codes;
	size_t nr_codes, nr_replayed, nr_bad;
	splay_tree present; /* start -> struct jit_code; there can be a million, in any order */
	struct remainder files[PERFDATA_JIT_DUMP + 1];
	bool is_read;
};

static struct table jits;
static const char *recording_folder = ".";

void jit_look_beside(const char *recording)
{
	if (lbasename(recording) != recording)
		recording_folder = xstrndup(recording, lbasename(recording) - recording);
}

static void add_code(struct jit *jit, struct jit_code code)
{
	code.number = jit->nr_codes;
	*APPEND(jit->codes, jit->nr_codes) = code;
}

static void add_lines(struct jit *jit, char *text, uint64_t since, uint64_t until)
{
	for (char *line; (line = strsep(&text, "\r\n"));) {
		struct jit_code code = { .since = since, .until = until };
		int name = 0;

		for (char *end = line + strlen(line);
		     end > line && isspace((unsigned char)end[-1]);)
			*--end = '\0';
		if (sscanf(line, "%" SCNx32 " %" SCNx32 " %n", &code.start, &code.size, &name) ==
			    2 &&
		    line[name]) {
			code.name = name_of(line + name);
			add_code(jit, code);
		} else if (*line) {
			jit->nr_bad++;
		}
	}
}

/* These two return how many bytes they have used. */

static size_t read_map_piece(struct jit *jit, struct remainder *file,
			     const struct perfdata_jit_file *piece)
{
	char *end = memrchr(file->bytes, '\n', file->size);

	if (!end)
		return 0;
	*end = '\0';
	add_lines(jit, file->bytes, piece->since, piece->until);
	return end + 1 - file->bytes;
}

static size_t read_dump_piece(struct jit *jit, struct remainder *file,
			      const struct perfdata_jit_file *piece)
{
	struct dump_record record;
	size_t at = 0;

	while (file->size - at >= offsetof(struct dump_record, pid) && !file->is_broken) {
		struct jit_code code = {};
		bool is_header = !file->taken && !at;

		memset(&record, 0, sizeof(record));
		memcpy(&record, file->bytes + at, min_u64(sizeof(record), file->size - at));
		if (is_header)
			record.size = record.type == DUMP_MAGIC ? (uint32_t)record.time : 0;
		file->is_broken = record.size < (is_header ? DUMP_HEADER_SIZE :
							     offsetof(struct dump_record, pid));
		if (file->is_broken || record.size > file->size - at)
			break;
		code.since = record.time - piece->monotonic + piece->until;
		code.since = code.since > piece->until ? 0 : code.since;
		code.until = code.since;
		code.start = record.fields[record.type == DUMP_MOVE];
		code.size = record.fields[1 + (record.type == DUMP_MOVE)];
		code.moved_from = record.fields[0];
		if (record.type == DUMP_LOAD && record.size > sizeof(record))
			code.name = name_printf("%.*s", (int)(record.size - sizeof(record)),
						file->bytes + at + sizeof(record));
		if (code.name || (record.type == DUMP_MOVE && record.size >= sizeof(record)))
			add_code(jit, code);
		at += record.size;
	}
	if (file->is_broken)
		add_note(
			"the jitdump file of process %u is damaged, so some of its code has no names",
			piece->pid);
	return at;
}

void jit_add(const struct perfdata_record *record)
{
	const struct perfdata_jit_file *piece = record->jit_file;
	struct jit *jit = table_get(&jits, piece->pid, 0, sizeof(*jit));
	struct remainder *file;
	size_t used;

	if (piece->kind >= ARRAY_SIZE(jit->files) || !piece->length)
		return;
	file = &jit->files[piece->kind];
	if (!piece->offset)
		*file = (struct remainder){ .bytes = file->bytes };
	if (file->is_broken || piece->offset != file->taken + file->size)
		return;
	file->bytes = xrealloc(file->bytes, file->size + piece->length);
	memcpy(file->bytes + file->size, record->text, piece->length);
	file->size += piece->length;
	used = (piece->kind == PERFDATA_JIT_MAP ? read_map_piece : read_dump_piece)(jit, file,
										    piece);
	file->taken += used;
	file->size -= used;
	memmove(file->bytes, file->bytes + used, file->size);
}

static bool read_map(struct jit *jit, const char *folder, const char *within)
{
	char *path = format_text("%s%s/perf-%u.map", folder, within, (uint32_t)jit->key.first),
	     *text = NULL;
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		text = read_text("%s", path);
	add_lines(jit, text && starts_with(text, "\xef\xbb\xbf") ? text + 3 : text, 0, 0);
	if (jit->nr_bad)
		add_note("%s: %zu lines are not 'START SIZE NAME', and were skipped", path,
			 jit->nr_bad);
	free(path);
	if (!text)
		return false;
	free(text);
	return true;
}

static void find_map(struct jit *jit)
{
	const char *const *symfs;
	size_t count = get_symfs(&symfs);

	for (size_t i = 0; i < count; i++)
		if (read_map(jit, symfs[i], "/tmp") || read_map(jit, symfs[i], ""))
			return;
	if (!read_map(jit, recording_folder, ""))
		read_map(jit, "/tmp", "");
}

static int compare_codes(const void *left, const void *right)
{
	const struct jit_code *a = left, *b = right;

	return compare_numbers(a->since, b->since) ?: compare_numbers(a->number, b->number);
}

static void prepare(struct jit *jit)
{
	if (jit->nr_bad)
		add_note("perf-%u.map: %zu lines are not 'START SIZE NAME', and were skipped",
			 (uint32_t)jit->key.first, jit->nr_bad);
	else if (!jit->nr_codes)
		find_map(jit);
	sort(jit->codes, jit->nr_codes, sizeof(*jit->codes), compare_codes);
	jit->is_read = true;
}

static const struct jit_code *code_at(splay_tree tree, uint64_t address)
{
	splay_tree_node node =
		splay_tree_lookup(tree, address) ?: splay_tree_predecessor(tree, address);
	const struct jit_code *code = node ? (const void *)node->value : NULL;

	return code && address - code->start < code->size ? code : NULL;
}

/* It replaces the code that it overlaps. */
static void replay(splay_tree tree, struct jit_code *code)
{
	const struct jit_code *old = code->name ? NULL : code_at(tree, code->moved_from);
	splay_tree_node next;

	if (old)
		code->name = old->name;
	old = code_at(tree, code->start);
	code->is_sure = !old || (old->name == code->name && old->is_sure);
	while ((next = splay_tree_successor(tree, code->start)) &&
	       next->key - code->start < code->size) {
		code->is_sure = false;
		splay_tree_remove(tree, next->key);
	}
	splay_tree_insert(tree, code->start, (uintptr_t)code);
}

const struct frame *jit_frame(uint32_t pid, uint64_t address, uint64_t time)
{
	struct jit *jit = table_get(&jits, pid, 0, sizeof(*jit));
	const struct jit_code *code;

	if (!jit->is_read)
		prepare(jit);
	if (!jit->nr_codes)
		return NULL;
	jit->present = jit->present ?: splay_tree_new(splay_tree_compare_pointers, NULL, NULL);
	while (jit->nr_replayed < jit->nr_codes && jit->codes[jit->nr_replayed].since <= time)
		replay(jit->present, &jit->codes[jit->nr_replayed++]);
	code = code_at(jit->present, address);
	if (!code || !code->name || (!code->is_sure && time < code->until))
		return NULL;
	return frame_get(code->name, name_of("[jit]"), FRAME_USER);
}

void jit_rewind(void)
{
	for (size_t i = 0; i < jits.count; i++) {
		struct jit *jit = jits.entries[i];

		if (jit->present)
			splay_tree_delete(jit->present);
		jit->present = NULL;
		jit->nr_replayed = 0;
	}
}

void jit_forget(void)
{
	for (size_t i = 0; i < jits.count; i++) {
		struct jit *jit = jits.entries[i];

		free(jit->codes);
		for (size_t kind = 0; kind < ARRAY_SIZE(jit->files); kind++)
			free(jit->files[kind].bytes);
	}
	table_clear(&jits);
}
