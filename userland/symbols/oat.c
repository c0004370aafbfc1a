// SPDX-License-Identifier: GPL-2.0
/*
 * The methods that ART has compiled into an oat or odex file. The file's first segment holds a
 * header and a list of dex files. For each class of those, it says where each method's code starts.
 */
#include "lib/files/dex.h"
#include "lib/heap/names.h"
#include "symbols/tables.h"

#define OAT_OFFSET 4096
#define OAT_VERSION 4
#define OAT_NR_DEX_FILES 20
#define OAT_LIST_OFFSET 24
#define VDEX_CHECKSUMS 24
#define CLASS_SIZE 32
#define CLASS_DATA 24
#define CODE_SIZE_MASK 0x7fffffff

enum {
	ALL_COMPILED,
	SOME_COMPILED
};

static const struct layout {
	char version[4];
	uint8_t settings; /* where the header ends in a size and a text, before the list; or 0 */
	uint8_t table_words; /* after a dex file's offset; 0 if its classes' offsets follow instead */
	uint8_t method_size;
	bool has_vdex; /* the dex files lie in a second file */
} layouts[] = {
	{ "039", 80, 0, 8, false }, /* Android 5.0 */
	{ "045", 80, 0, 4, false }, /* 5.1 */
	{ "064", 68, 0, 4, false }, /* 6.0 */
	{ "079", 68, 2, 4, false }, /* 7.0 */
	{ "088", 68, 2, 4, false }, /* 7.1 */
	{ "124", 68, 2, 4, true }, /* 8.0 */
	{ "131", 0, 4, 4, true }, /* 8.1 */
};

struct file {
	struct dex_bytes bytes;
	const char *start;
	size_t size;
};

struct oat {
	struct binary *binary;
	const struct layout *layout;
	struct file file, vdex;
	uint32_t address; /* of the header */
	size_t steps_left; /* the counts of a damaged file must not take for ever */
};

static size_t read_bytes(const struct dex_bytes *bytes, uint32_t offset, void *to, size_t size)
{
	const struct file *file = (const void *)bytes;

	if (offset >= file->size)
		return 0;
	size = min_u64(size, file->size - offset);
	memcpy(to, file->start + offset, size);
	return size;
}

static uint32_t oat_word(const struct oat *oat, uint32_t offset)
{
	return dex_word(&oat->file.bytes, offset);
}

static bool step(struct oat *oat)
{
	return oat->steps_left && oat->steps_left--;
}

static bool add_method(struct oat *oat, const struct dex *dex, uint32_t index, uint32_t code)
{
	uint32_t size = oat_word(oat, code - 4) & CODE_SIZE_MASK;
	char name[JAVA_NAME_SIZE];

	/* From Android 7 on, a method that is only interpreted may have a header and no code. */
	if (!size)
		return true;
	if (!dex_method_name(dex, index, name) || (uint64_t)code + size > oat->file.size)
		return false;
	*APPEND(oat->binary->symbols, oat->binary->nr_symbols) =
		(struct symbol){ oat->address + code, size, name_of(name), .is_java = true };
	return true;
}

/* The dex file lists a class's direct methods and then its virtual ones, each by a difference. */
static bool read_class(struct oat *oat, const struct dex *dex, uint32_t data, uint32_t class)
{
	uint32_t kind = oat_word(oat, class) >> 16, bitmap = class + 8, index = 0, counts[4];
	uint32_t code = kind == SOME_COMPILED ? bitmap + oat_word(oat, class + 4) : class + 4;

	if (kind > SOME_COMPILED || !data)
		return true;
	data += dex->start;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = dex_number(dex->bytes, &data);
	for (uint32_t i = 0; i < 2 * (counts[0] + counts[1]) && step(oat); i++)
		dex_number(dex->bytes, &data);
	for (uint32_t i = 0; i < counts[2] + counts[3] && step(oat); i++) {
		index = (i == counts[2] ? 0 : index) + dex_number(dex->bytes, &data);
		dex_number(dex->bytes, &data); /* its flags */
		dex_number(dex->bytes, &data); /* its bytecode */
		if (kind == SOME_COMPILED && !(oat_word(oat, bitmap + i / 32 * 4) >> i % 32 & 1))
			continue;
		if (oat_word(oat, code) &&
		    !add_method(oat, dex, index, oat_word(oat, code) & ~THUMB))
			return false;
		code += oat->layout->method_size;
	}
	return oat->steps_left;
}

/* An entry has a path, a checksum and the dex file's offset. Returns the next entry, or 0. */
static uint32_t read_dex_file(struct oat *oat, uint32_t number, uint32_t entry)
{
	const struct layout *layout = oat->layout;
	uint32_t at = entry + 4 + oat_word(oat, entry), classes = at + 8;
	struct dex dex;

	if (!dex_open(&dex, layout->has_vdex ? &oat->vdex.bytes : &oat->file.bytes,
		      oat_word(oat, at + 4)) ||
	    (layout->has_vdex &&
	     dex_word(dex.bytes, VDEX_CHECKSUMS + 4 * number) != oat_word(oat, at)))
		return 0;
	if (layout->table_words)
		classes = oat_word(oat, classes);
	for (uint32_t i = 0; i < dex.header.classes.count; i++) {
		uint32_t class = dex.start + dex.header.classes.offset + CLASS_SIZE * i;

		if (!step(oat) || !read_class(oat, &dex, dex_word(dex.bytes, class + CLASS_DATA),
					      oat_word(oat, classes + 4 * i)))
			return 0;
	}
	return at + 8 + 4 * (layout->table_words ?: dex.header.classes.count);
}

static bool read_dex_files(struct oat *oat)
{
	uint32_t settings = oat->layout->settings;
	uint32_t entry =
		settings ? settings + 4 + oat_word(oat, settings) : oat_word(oat, OAT_LIST_OFFSET);

	oat->steps_left = oat->file.size + oat->vdex.size;
	for (uint32_t i = 0; entry && i < oat_word(oat, OAT_NR_DEX_FILES); i++)
		entry = step(oat) ? read_dex_file(oat, i, entry) : 0;
	return entry;
}

static int compare_starts(const void *a, const void *b)
{
	return compare_numbers(((const struct symbol *)a)->start,
			       ((const struct symbol *)b)->start);
}

/* ART keeps one copy of code that is the same for several methods. To choose one would be a guess. */
static void name_shared_code(struct symbol *symbols, size_t count)
{
	sort(symbols, count, sizeof(*symbols), compare_starts);
	for (size_t first = 0, end = 0; first < count; first = end) {
		bool is_ambiguous = false;

		for (; end < count && symbols[end].start == symbols[first].start; end++)
			is_ambiguous |= symbols[end].name != symbols[first].name;
		for (size_t i = first; is_ambiguous && i < end; i++)
			symbols[i].name = name_of("[code of several Java methods]");
	}
}

static void open_vdex(struct oat *oat)
{
	const char *path = oat->binary->code_path, *dot = path ? strrchr(path, '.') : NULL;
	char *vdex = dot ? format_text("%.*s.vdex", (int)(dot - path), path) : NULL;

	oat->vdex.start = vdex ? map_file(vdex, &oat->vdex.size) : NULL;
	oat->vdex.size = oat->vdex.start ? oat->vdex.size : 0;
	free(vdex);
}

bool read_oat_methods(struct binary *binary)
{
	struct oat oat = { binary, .file.bytes.read = read_bytes, .vdex.bytes.read = read_bytes };
	size_t size = 0;
	const char *bytes = binary->code ? elf_rawfile(binary->code, &size) : NULL;

	if (size < OAT_OFFSET + OAT_LIST_OFFSET || memcmp(bytes + OAT_OFFSET, "oat\n", 4) ||
	    !elf_image_address(&binary->image, OAT_OFFSET, &oat.address))
		return false;
	oat.file.start = bytes + OAT_OFFSET;
	oat.file.size = size - OAT_OFFSET;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (!memcmp(oat.file.start + OAT_VERSION, layouts[i].version,
			    sizeof(layouts[i].version)))
			oat.layout = &layouts[i];
	if (!oat.layout) {
		add_note("%s is from an unknown version of ART, so its Java methods have no names",
			 binary->path);
		return false;
	}
	if (oat.layout->has_vdex)
		open_vdex(&oat);
	if (read_dex_files(&oat)) {
		name_shared_code(binary->symbols, binary->nr_symbols);
		return true;
	}
	binary->nr_symbols = 0;
	add_note("%s: %s, so its Java methods have no names", binary->path,
		 oat.layout->has_vdex ? "it needs the matching .vdex file beside it" :
					"it is damaged");
	return false;
}
