// SPDX-License-Identifier: GPL-2.0
#include "import/stacks.h"
#include "symbols/binary.h"

struct numbered_image {
	struct key key;
	struct elf_image image;
};

struct search {
	struct importer *importer;
	const struct process *process;
};

/* The unwinder keeps its rules by the number of an image, which the report's images all share. */
static const struct elf_image *image_of(struct importer *importer, struct binary *binary)
{
	size_t before = importer->images.count, size = 0;
	struct numbered_image *numbered =
		table_get(&importer->images, (uintptr_t)binary, 0, sizeof(*numbered));

	if (!strcmp(binary->path, "[sigpage]") || !strcmp(binary->path, "[vectors]"))
		return &elf_kernel_page;
	if (importer->images.count > before && binary_search(binary) && binary->code) {
		const void *bytes = elf_rawfile(binary->code, &size);

		elf_image_read(&numbered->image, importer->images.count, bytes, size);
	}
	return &numbered->image;
}

static bool find_code(void *context, uint32_t address, struct unwind_mapping *mapping)
{
	const struct search *search = context;
	const struct map *map = maps_find(&search->process->maps, address);

	return map && elf_image_find(image_of(search->importer, map->object), map->start,
				     map->offset, address, mapping);
}

static void add_kernel_frame(struct importer *importer, struct perfdata_record *sample,
			     uint64_t address)
{
	struct kernel_symbol *symbol = kallsyms_at(&importer->kallsyms, address);

	if (symbol && !symbol->mark) {
		symbol->mark = true;
		perfdata_write(
			&importer->writer,
			&(struct perfdata_record){ PERF_RECORD_KSYMBOL, .stamp = sample->stamp,
						   .text = symbol->name,
						   .symbol = { symbol->start, symbol->size } });
	}
	if (!sample->nr)
		importer->callchain[sample->nr++] = PERF_CONTEXT_KERNEL;
	/* Some kernels store the PC, and then walk from it. */
	if (sample->nr != 2 || importer->callchain[1] != address)
		importer->callchain[sample->nr++] = address;
	importer->has_kernel_frames = true;
}

/* Moves the kernel's frames to the importer's callchain, and the user's to its frames. */
static void split_chain(struct importer *importer, struct foreign_record *record)
{
	struct perfdata_record *sample = &record->common;
	const uint64_t *chain = sample->nr ? sample->callchain : &record->ip;
	uint32_t count = min_u64(sample->nr ?: 1, MAX_IMPORTED_FRAMES);
	bool in_kernel = record->in_kernel;

	sample->nr = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX)
			in_kernel = chain[i] != (uint64_t)PERF_CONTEXT_USER;
		else if (chain[i] && in_kernel)
			add_kernel_frame(importer, sample, (uint32_t)chain[i]);
		else if (chain[i])
			importer->frames[sample->nr_frames++] =
				(struct unwind_frame){ .pc = chain[i] };
	}
	/* The first is the PC itself, and no return address. */
	importer->frames->sp = 1;
}

/* Another tool has walked this stack. It is whole if its last frame needs no stack to show that. */
static bool ends_at_start(struct importer *importer, struct unwind_request request,
			  uint32_t address)
{
	struct unwind_regs regs = { .known = UNWIND_KNOWN(UNWIND_PC) | UNWIND_KNOWN(UNWIND_SP) };
	struct unwind_frame frames[2];

	regs.r[UNWIND_PC] = address & ~1;
	regs.r[UNWIND_SP] = 1U << 31;
	request.regs = &regs;
	request.nr_stacks = 0;
	request.frames = frames;
	request.max_frames = ARRAY_SIZE(frames);
	return unwind(importer->unwinder, &request).stop == UNWIND_WHOLE;
}

static bool can_unwind(const struct foreign_record *record)
{
	uint32_t needed = UNWIND_KNOWN(UNWIND_PC) | UNWIND_KNOWN(UNWIND_SP);

	return record->stack_limit && (record->regs.known & needed) == needed &&
	       record->regs.r[UNWIND_SP];
}

void import_sample(struct importer *importer, struct imported_thread *thread,
		   struct foreign_record *record)
{
	struct perfdata_record *sample = &record->common;
	struct search search = { importer, thread->task.process };
	struct unwind_space space = { search.process->layout, find_code, &search };
	struct unwind_request request = { &space,
					  &record->regs,
					  &record->stack,
					  1,
					  MAX_IMPORTED_FRAMES,
					  importer->frames,
					  .dump_limit = record->stack_limit };
	uint8_t *stop = &sample->sample.trailer.stop;

	split_chain(importer, record);
	if (can_unwind(record)) {
		size_t size = unwind_history_size(MAX_IMPORTED_FRAMES);
		struct unwind_result result;

		thread->memory = thread->memory ?: xmalloc(size);
		thread->history = thread->history ?: unwind_history_init(thread->memory, size);
		request.history = thread->history;
		result = unwind(importer->unwinder, &request);
		sample->nr_frames = result.nr_frames;
		*stop = result.stop;
	} else if (sample->nr_frames) {
		*stop = ends_at_start(importer, request,
				      importer->frames[sample->nr_frames - 1].pc) ?
				UNWIND_WHOLE :
				PERFDATA_STOP_NO_DUMP;
	} else if (search.process->maps.count) {
		*stop = PERFDATA_STOP_NO_REGISTERS;
	}
	if (sample->nr_frames)
		importer->callchain[sample->nr++] = PERF_CONTEXT_USER;
	sample->nr += sample->nr_frames;
	sample->callchain = importer->callchain;
	sample->frames = importer->frames;
	perfdata_write(&importer->writer, sample);
}
