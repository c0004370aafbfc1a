// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What tells one build of an ARM ELF file from another, and survives strip. */
#include "lib/elf/image.h"

#define PAD4(size) (((uint64_t)(size) + 3) & ~3ULL)

/*
 * The end of the code segment holds the unwind index and read-only data, which move whenever
 * code does. Reading only that much keeps the rest of the file on the disk.
 */
#define CHECKSUM_BYTES 4096
/* strip rewrites the ELF header, which the first segment includes. */
#define CHECKSUM_SKIP sizeof(Elf32_Ehdr)

/* libelf would do this, but libarmstack has only memory to read and libc to read it with. */
static void find_build_id(struct perfdata_file_id *id, const uint8_t *notes, uint32_t size)
{
	Elf32_Nhdr note;

	for (uint64_t at = 0, end; at + sizeof(note) <= size; at = PAD4(end)) {
		const uint8_t *name = notes + at + sizeof(note);

		memcpy(&note, notes + at, sizeof(note));
		end = at + sizeof(note) + PAD4(note.n_namesz) + note.n_descsz;
		if (end <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(name, ELF_NOTE_GNU, 4)) {
			id->size = note.n_descsz < sizeof(id->build_id) ? note.n_descsz :
									  sizeof(id->build_id);
			memcpy(id->build_id, name + 4, id->size);
		}
	}
}

/* FNV-1a, started from the size. Never 0, which stands for no checksum. */
static uint32_t checksum(const uint8_t *code, uint32_t size)
{
	uint32_t hash = size;

	for (uint32_t i = size > CHECKSUM_SKIP + CHECKSUM_BYTES ? size - CHECKSUM_BYTES :
								  CHECKSUM_SKIP;
	     i < size; i++)
		hash = (hash ^ code[i]) * 16777619;
	return hash ? hash : 1;
}

void elf_identify(struct perfdata_file_id *id, const Elf32_Phdr *segment, const void *bytes)
{
	if (segment->p_type == PT_NOTE)
		find_build_id(id, bytes, segment->p_filesz);
	else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && !id->checksum)
		id->checksum = checksum(bytes, segment->p_filesz);
}
