// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <zlib.h>

#include "lib/heap/names.h"
#include "symbols/kept.h"

static struct table kept_files;

uint32_t build_number(const struct perfdata_file_id *id)
{
	return id->size ? crc32(0, id->build_id, id->size) : id->checksum;
}

const struct kept_file *kept_find(const struct perfdata_file_id *id)
{
	return table_find(&kept_files, build_number(id), id->size);
}

static void make_room(struct kept_file *kept, const struct perfdata_file *file)
{
	void *bytes = mmap(NULL, file->size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		add_note("a file that the recording holds was not used: %m");
	else
		kept->bytes = bytes;
	kept->size = file->size;
	kept->lacks_code = file->flags & PERFDATA_FILE_LACKS_CODE;
}

void kept_add(const struct perfdata_record *record)
{
	const struct perfdata_file *file = record->file;
	struct kept_file *kept =
		table_get(&kept_files, build_number(&file->id), file->id.size, sizeof(*kept));

	if (record->type == PERFDATA_FILE_PATH) {
		kept->path = kept->path ?: xstrdup(record->text);
		return;
	}
	if (!kept->size)
		make_room(kept, file);
	if (kept->bytes && file->size == kept->size)
		memcpy(kept->bytes + file->offset, record->text, file->length);
}
