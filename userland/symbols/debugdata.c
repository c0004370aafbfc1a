// SPDX-License-Identifier: GPL-2.0
/* .gnu_debugdata, or MiniDebugInfo: an ELF file of symbols, compressed with xz. */
#include <lzma.h>

#include "lib/heap/names.h"
#include "symbols/tables.h"

#define MAX_UNPACKED (64 << 20)
/* Enough for the dictionary of xz -9. */
#define MAX_DECODER_MEMORY (80 << 20)

/* On the heap, or NULL. Memory that cannot be had costs only these symbols. */
static char *unpack(const Elf_Data *packed, size_t *size)
{
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_DECODER_MEMORY, 0);
	char *bytes = NULL;
	size_t room = 0;

	while (status == LZMA_OK) {
		if (!stream.avail_out) {
			char *larger;

			room = room ? 2 * room : 1 << 16;
			larger = room <= MAX_UNPACKED ? realloc(bytes, room) : NULL;
			if (!larger)
				break;
			bytes = larger;
			stream.next_out = (uint8_t *)bytes + stream.total_out;
			stream.avail_out = room - stream.total_out;
		}
		status = lzma_code(&stream, LZMA_FINISH);
	}
	*size = stream.total_out;
	lzma_end(&stream);
	if (status == LZMA_STREAM_END)
		return bytes;
	free(bytes);
	return NULL;
}

Elf *unpack_debugdata(const struct binary *binary)
{
	Elf_Scn *section = section_named(binary->code, ".gnu_debugdata");
	const Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
	size_t size = 0;
	char *bytes = packed && packed->d_buf ? unpack(packed, &size) : NULL;
	/* Android's have no program headers, so elf_check() would refuse them. */
	bool is_aligned =
		size >= sizeof(Elf32_Ehdr) && bytes && !(((Elf32_Ehdr *)bytes)->e_shoff % 4);
	Elf *elf = is_aligned ? elf_memory(bytes, size) : NULL;

	if (find_section(elf, SHT_SYMTAB))
		return elf;
	if (section)
		add_note("%s: its .gnu_debugdata is damaged, or too large to unpack", binary->path);
	elf_end(elf);
	free(bytes);
	return NULL;
}
