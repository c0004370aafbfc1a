// SPDX-License-Identifier: GPL-2.0
/* perf-PID.map: lines of "START SIZE NAME", in hexadecimal, that a JIT writes. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"
#include "symbols/binary.h"

struct jit_code {
	uint64_t end;
	const char *name;
};

struct jit_map {
	struct key key;
	splay_tree code; /* start -> struct jit_code; there can be a million, in any order */
};

static struct table jit_maps;
static const char *recording_folder = ".";

void jit_look_beside(const char *recording)
{
	if (lbasename(recording) != recording)
		recording_folder = xstrndup(recording, lbasename(recording) - recording);
}

static bool add_line(splay_tree tree, char *line)
{
	uint32_t start, size;
	struct jit_code *code;
	splay_tree_node next;
	int name = 0;

	for (char *end = line + strlen(line); end > line && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	if (!*line)
		return true;
	if (sscanf(line, "%" SCNx32 " %" SCNx32 " %n", &start, &size, &name) != 2 || !line[name])
		return false;
	/* A later line replaces the code that it overlaps. */
	while ((next = splay_tree_successor(tree, start)) && next->key - start < size)
		splay_tree_remove(tree, next->key);
	code = xmalloc(sizeof(*code));
	*code = (struct jit_code){ (uint64_t)start + size, name_of(line + name) };
	splay_tree_insert(tree, start, (uintptr_t)code);
	return true;
}

static bool read_map(splay_tree tree, const char *folder, const char *within, uint32_t pid)
{
	char *path = format_text("%s%s/perf-%u.map", folder, within, pid), *text = NULL, *rest,
	     *line;
	struct stat status;
	size_t bad = 0;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		text = read_text("%s", path);
	rest = text && starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
	while ((line = strsep(&rest, "\r\n")))
		bad += !add_line(tree, line);
	if (bad)
		add_note("%s: %zu lines are not 'START SIZE NAME', and were skipped", path, bad);
	free(path);
	if (!text)
		return false;
	free(text);
	return true;
}

static void find_map(splay_tree tree, uint32_t pid)
{
	const char *const *symfs;
	size_t count = get_symfs(&symfs);

	for (size_t i = 0; i < count; i++)
		if (read_map(tree, symfs[i], "/tmp", pid) || read_map(tree, symfs[i], "", pid))
			return;
	if (!read_map(tree, recording_folder, "", pid))
		read_map(tree, "/tmp", "", pid);
}

const struct frame *jit_frame(uint32_t pid, uint64_t address)
{
	struct jit_map *map = table_get(&jit_maps, pid, 0, sizeof(*map));
	const struct jit_code *code;
	splay_tree_node node;

	if (!map->code) {
		map->code = splay_tree_new(splay_tree_compare_pointers, NULL,
					   splay_tree_delete_pointers);
		find_map(map->code, pid);
	}
	node = splay_tree_lookup(map->code, address) ?: splay_tree_predecessor(map->code, address);
	code = node ? (const void *)node->value : NULL;
	if (!code || address >= code->end)
		return NULL;
	return frame_get(code->name, name_of("[jit]"), FRAME_USER);
}
