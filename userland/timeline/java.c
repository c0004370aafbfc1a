// SPDX-License-Identifier: GPL-2.0
#include "timeline/java.h"

#include "lib/files/java.h"

#define NR_KNOWN 4096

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

/* False if the memory is there, and holds no method of a known layout. */
static bool write_label(const struct java *java, pid_t pid, uint32_t method)
{
	struct memory memory = { { read_memory }, java->machine, pid };
	struct perfdata_label label = { pid, perfdata_java_label(method) };
	char name[JAVA_NAME_SIZE];
	bool has_name = java_method_name(&memory.bytes, method, name);

	if (!has_name && dex_word(&memory.bytes, method & ~UNWIND_JAVA_ART))
		return false;
	EMIT(java->out, NULL, PERFDATA_LABEL, .label = &label,
	     .text = has_name ? name : "[Java method of an ended process]");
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
	struct java_merge merge = { walk->java_frames, walk->java_frames + walk->nr_java_frames,
				    is_whole };
	uint64_t *next = entries;

	for (const struct unwind_java_frame *each = merge.next; each < merge.end; each++)
		if (!has_label(java, process, each->method))
			merge.end = merge.next;
	for (uint32_t i = 0; i < native->nr_frames; i++) {
		const struct unwind_frame *frame = &native->frames[i];
		uint32_t count = perfdata_copy_java(next, &merge, frame, native->nr_frames - i);

		next += count;
		/* A trace of Dalvik's JIT has no name but that of its method. */
		if (!count || has_file_at(process, unwind_frame_address(frame)))
			perfdata_copy_callchain(next++,
						&(struct perfdata_record){
							.nr = 1, .frames = frame, .nr_frames = 1 });
	}
	return next - entries;
}
