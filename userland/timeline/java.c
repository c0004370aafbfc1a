// SPDX-License-Identifier: GPL-2.0
#include "timeline/java.h"

#include "lib/files/dex.h"

#define NR_KNOWN 4096

/* Dalvik's Method and ClassObject. */
#define DALVIK_NAME 16
#define DALVIK_DESCRIPTOR 24

/* The way from Android 5.1's ArtMethod to its dex file. */
#define ART_CLASS 8
#define ART_CODE_OFFSET 24
#define ART_INDEX 28
#define ART_DEX_CACHE 16
#define ART_DEX_FILE 32
#define ART_DEX_START 4

struct known_method {
	uint32_t layout, method;
	bool is_valid;
};

struct memory {
	struct dex_bytes bytes;
	const struct machine *machine;
	pid_t pid;
};

static size_t read_memory(const struct dex_bytes *bytes, uint32_t address, void *to, size_t size)
{
	const struct memory *memory = (const void *)bytes;

	return memory->machine->read_memory(memory->pid, address, to, size);
}

static char *dalvik_name(const struct dex_bytes *bytes, uint32_t method)
{
	uint32_t class = dex_word(bytes, method);

	return java_method_name(dex_string(bytes, dex_word(bytes, class + DALVIK_DESCRIPTOR)),
				dex_string(bytes, dex_word(bytes, method + DALVIK_NAME)));
}

static char *art_name(const struct dex_bytes *bytes, uint32_t method)
{
	uint32_t cache = dex_word(bytes, dex_word(bytes, method + ART_CLASS) + ART_DEX_CACHE);
	uint32_t code = dex_word(bytes, method + ART_CODE_OFFSET);
	struct dex dex;

	if (!dex_open(&dex, bytes,
		      dex_word(bytes, dex_word(bytes, cache + ART_DEX_FILE) + ART_DEX_START)) ||
	    code % 4 || code - 1 >= dex.header.file_size)
		return NULL;
	return dex_method_name(&dex, dex_word(bytes, method + ART_INDEX));
}

static uint32_t label_of(uint32_t method)
{
	return PERFDATA_JAVA_LABEL | method >> 2;
}

/* False if the memory is there, and holds no method of a known layout. */
static bool write_label(const struct java *java, pid_t pid, uint32_t method)
{
	struct memory memory = { { read_memory }, java->machine, pid };
	struct perfdata_label label = { pid, label_of(method) };
	uint32_t address = method & ~UNWIND_JAVA_ART;
	char *name = (method & UNWIND_JAVA_ART ? art_name : dalvik_name)(&memory.bytes, address);

	if (!name && dex_word(&memory.bytes, address))
		return false;
	EMIT(java->out, NULL, PERFDATA_LABEL, .label = &label,
	     .text = name ?: "[Java method of an ended process]");
	free(name);
	return true;
}

static bool has_label(struct java *java, const struct process *process, uint32_t method)
{
	struct known_method *known;

	java->known = java->known ?: xcalloc(NR_KNOWN, sizeof(*known));
	known = &java->known[((method + process->layout) * 0x9e3779b1u >> 16) % NR_KNOWN];
	if (known->layout != process->layout || known->method != method)
		*known = (struct known_method){ process->layout, method,
						write_label(java, process->pid, method) };
	java->met_unknown_method |= !known->is_valid;
	return known->is_valid;
}

uint32_t java_merge(struct java *java, const struct process *process,
		    const struct source_walk *walk, const struct callchain *native, bool is_whole,
		    uint64_t *entries)
{
	const struct unwind_java_frame *method = walk->java_frames,
				       *end = method + walk->nr_java_frames;
	uint64_t *next = entries;

	for (const struct unwind_java_frame *each = method; each < end; each++)
		if (!has_label(java, process, each->method))
			end = method;
	for (uint32_t i = 0; i < native->nr_frames; i++) {
		const struct unwind_frame *frame = &native->frames[i];
		uint32_t top = i + 1 < native->nr_frames ? unwind_frame_sp(frame + 1) :
			       is_whole			 ? UINT32_MAX :
							   0;
		const uint64_t *before = next;

		for (; method < end && method->sp < top; method++)
			if (method->sp >= unwind_frame_sp(frame))
				*next++ = PERFDATA_LABEL_BASE + label_of(method->method);
		/* A trace of Dalvik's JIT has no name but that of its method. */
		if (next == before || has_file_at(process, unwind_frame_address(frame)))
			perfdata_copy_callchain(next++,
						&(struct perfdata_record){
							.nr = 1, .frames = frame, .nr_frames = 1 });
	}
	return next - entries;
}
