// SPDX-License-Identifier: GPL-2.0
/* The recorder's parts that need no kernel. */
#include "capture/perf/ring.h"
#include "capture/perf/sample.h"
#include "capture/thinning.h"
#include "lib/events/fields.h"
#include "lib/procfs/kallsyms.h"
#include "lib/procfs/meminfo.h"
#include "timeline/maps.h"
#include "timeline/reasons.h"

#include <kselftest.h>

/* Against an array with an entry for every address. */
static bool maps_match_a_model(void)
{
	uint64_t offsets[64] = {};
	struct maps maps = {}, copy = {};
	unsigned int seed = 1;
	bool same = true;

	for (int round = 0; round < 5000; round++) {
		uint64_t start = rand_r(&seed) % 56, end = start + rand_r(&seed) % 9;
		uint64_t offset = 1 + rand_r(&seed) % 1000;
		bool replaces = false;

		if (round % 20 == 0) {
			maps_clear(&maps);
			memset(offsets, 0, sizeof(offsets));
		}
		for (uint64_t address = start; address < end; address++) {
			replaces |= offsets[address] != 0;
			offsets[address] = offset + address - start;
		}
		same &= maps_insert(&maps, (struct map){ start, end, offset, NULL }) == replaces;
		maps_copy(&copy, &maps);
		for (uint64_t address = 0; address < ARRAY_SIZE(offsets); address++) {
			const struct map *map = maps_find(&copy, address);

			same &= offsets[address] == (map ? map->offset + address - map->start : 0);
		}
	}
	maps_clear(&maps);
	maps_clear(&copy);
	return same;
}

static bool long_record_wraps_whole_at_every_offset(void)
{
	static uint32_t data[4096], words[3000];
	struct perf_event_mmap_page control;
	bool whole = true;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = i;
	memcpy(words, &(struct perf_event_header){ PERF_RECORD_SAMPLE, 0, sizeof(words) }, 8);

	for (uint32_t tail = -(uint32_t)sizeof(data); tail; tail += 4) {
		struct ring ring = { &control, (char *)data, sizeof(data), tail, tail };
		uint64_t time = 0;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			data[(tail / 4 + i) % ARRAY_SIZE(data)] = words[i];
		control.data_head = (uint32_t)(tail + sizeof(words));
		whole &= ring_refresh(&ring) == sizeof(words) && ring_next_time(&ring, &time) &&
			 time == (7ULL << 32 | 6) &&
			 !memcmp(ring_next(&ring), words, sizeof(words));
		ring_consume(&ring, sizeof(words));
		whole &= !ring_next(&ring);
	}
	return whole;
}

static bool short_sample_is_refused(void)
{
	struct perf_event_attr attr = sample_attr(0, 0, 1);
	/* header, 6 fixed fields, 2 callchain entries, the ABI and 16 registers, 16 bytes of stack */
	uint64_t words[31] = {
		[7] = 2, PERF_CONTEXT_KERNEL, 0xc0001000, 1, [24] = 0x7000, [27] = 16, [30] = 12
	};
	bool right = true;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ask_user_stack(&attr, 16);
	for (size_t size = 8; size <= sizeof(words); size += 4) {
		struct perf_event_header *record = xmemdup(words, size, size);
		const record_u64 *frames;
		struct sample sample;

		record->size = size;
		if (read_sample(record, attr.sample_type, &sample))
			right &= size == sizeof(words) && sample.stack.start == 0x7000 &&
				 sample.stack.size == 12 &&
				 sample_frames(&sample, PERF_CONTEXT_KERNEL, &frames) == 1 &&
				 frames[0] == 0xc0001000 &&
				 !sample_frames(&sample, PERF_CONTEXT_USER, &frames);
		else
			right &= size < sizeof(words);
		free(record);
	}
	return right;
}

static bool names(const struct kallsyms *kallsyms, uint32_t address, const char *name)
{
	const struct kernel_symbol *symbol = kallsyms_at(kallsyms, address);

	return name ? symbol && !strcmp(symbol->name, name) : !symbol;
}

static bool kernel_symbols_end_where_they_should(void)
{
	struct kallsyms kallsyms;
	bool right;

	kallsyms_parse(
		&kallsyms,
		xstrdup("c0001000 T __se_sys_read\nc0001000 T sys_read\n"
			"c0002000 T __sched_text_start\nc0002000 t __schedule\n"
			"c0003000 D some_data\nc0004000 T _etext\n"
			"bf000100 t second\t[mod]\nbf000000 t $a\t[mod]\nbf000000 t first\t[mod]\n"),
		"mod 4096 0 - Live 0xbf000000 (O)\n");
	right = names(&kallsyms, 0xc0001fff, "sys_read") &&
		names(&kallsyms, 0xc0002000, "__schedule") && names(&kallsyms, 0xc0003000, NULL) &&
		names(&kallsyms, 0xbf0000ff, "first") && names(&kallsyms, 0xbf000fff, "second") &&
		names(&kallsyms, 0xbf001000, NULL) && !kallsyms.hidden &&
		kallsyms_named(&kallsyms, "second")->start == 0xbf000100;
	kallsyms_free(&kallsyms);

	kallsyms_parse(&kallsyms, xstrdup("00000000 T a\n00000000 T b\n"), NULL);
	right &= kallsyms.hidden && names(&kallsyms, 0, NULL);
	kallsyms_free(&kallsyms);
	return right;
}

static bool thread_name_cannot_forge_fields(void)
{
	const char *text =
		"12 (a) R 9\n(b) S 7 12 12 0 -1 2097216 0 0 0 0 0 0 0 0 20 0 1 0 5 0 0 4294967295 0 0 0 3200000000 65536 0\n";
	struct proc_stat stat;

	return proc_parse_stat(text, &stat) && !strcmp(stat.comm, "a) R 9\n(b") &&
	       stat.state == 'S' && stat.parent == 7 && stat.is_kernel_thread &&
	       stat.sp == 3200000000U && stat.pc == 65536;
}

static bool mapped_paths_keep_their_spaces(void)
{
	char maps[] = "b6f00000-b6f02000 r-xp 00001000 00:01 4294967297   /my lib.so (deleted)\n"
		      "00010000-00011000 rw-p 00000000 00:00 0\n";
	struct perfdata_mapping code, data;
	uint64_t inode, none;
	char *text = maps;

	return proc_next_mapping(&text, &code, &inode) && proc_next_mapping(&text, &data, &none) &&
	       !proc_next_mapping(&text, &data, &none) && code.start == 0xb6f00000 &&
	       code.size == 0x2000 && code.offset == 0x1000 && code.executable &&
	       inode == 4294967297 && !strcmp(code.path, "/my lib.so (deleted)") &&
	       !data.executable && !strcmp(data.path, "//anon");
}

static bool tracepoint_fields_stay_in_bounds(void)
{
	static const char format[] =
		"format:\n\tfield:short low;\toffset:0;\tsize:2;\tsigned:1;\n"
		"\tfield:char comm[2];\toffset:2;\tsize:2;\tsigned:0;\n"
		"\tfield:__data_loc char[] path;\toffset:4;\tsize:4;\tsigned:0;\n";
	static const char raw[] = "\xfe\xffsh\x08\x00\x03\x00/a";
	struct trace_field low, comm, path;
	size_t size;

	return trace_find_field(format, "low", &low) && trace_find_field(format, "comm", &comm) &&
	       trace_find_field(format, "path", &path) && comm.is_string && path.is_string &&
	       (int64_t)trace_integer(&low, raw, sizeof(raw)) == -2 &&
	       !trace_integer(&low, raw, 1) &&
	       trace_bytes(&path, raw, sizeof(raw), &size) == raw + 8 && size == 3 &&
	       !trace_bytes(&path, raw, sizeof(raw) - 1, &size);
}

static bool reasons_follow_from_kernel_frames(void)
{
	static const struct {
		enum perfdata_wait reason;
		const char *frames[6];
	} chains[] = {
		{ PERFDATA_WAIT_LOCK, { "__schedule", "futex_wait_queue_me", "sys_futex" } },
		{ PERFDATA_WAIT_LOCK, { "__mutex_lock.constprop.0", "pipe_read" } },
		{ PERFDATA_WAIT_FAULT, { "io_schedule", "filemap_fault", "do_page_fault" } },
		{ PERFDATA_WAIT_IO, { "schedule", "io_schedule", "vfs_read" } },
		{ PERFDATA_WAIT_IPC, { "schedule", "binder_thread_read", "sys_ioctl" } },
		{ PERFDATA_WAIT_POLL, { "schedule_hrtimeout_range", "do_epoll_wait" } },
		{ PERFDATA_WAIT_IO, { "schedule", "__mutex_lock", "blk_mq_submit_bio" } },
		{ PERFDATA_WAIT_OTHER, { "schedule", "n_tty_read", "vfs_read" } },
		{ PERFDATA_WAIT_OTHER, { "schedule", "worker_thread", "kthread" } },
	};
	bool right = true;

	for (size_t i = 0; i < ARRAY_SIZE(chains); i++) {
		enum perfdata_wait reason = PERFDATA_WAIT_NONE;

		for (const char *const *frame = chains[i].frames; *frame; frame++)
			reason = outer_reason(reason, reason_of_function(*frame));
		right &= reason == chains[i].reason;
	}
	return right;
}

static bool free_memory_is_what_is_cheap_to_take(void)
{
	static const char text[] =
		"MemTotal: 60000 kB\nMemFree: 3000 kB\nMemAvailable: 50000 kB\nActive: 40000 kB\n"
		"Active(file): 8000 kB\nInactive(file): 2000 kB\nUnevictable: 500 kB\n"
		"Dirty: 100 kB\nMapped: 4000 kB\nShmem: 20000 kB\n";

	return meminfo_parse_free(text, 1000 << 10, 0) == 7900 << 10 &&
	       meminfo_parse_free(text, 1000 << 10, 2500 << 10) == 5900 << 10 &&
	       meminfo_parse_free(text, 1000 << 10, 30000 << 10) == 2000 << 10 &&
	       !meminfo_parse_free(text, 9000 << 10, 0);
}

/* Samples come four times as fast as they can be kept. Thread 1 has one in 2,000, and 0 the rest. */
static bool overload_spares_a_quiet_thread_and_keeps_the_weights(void)
{
	const uint32_t room = 256, total = 200000;
	uint32_t used = room, kept[2] = {}, weights[2] = {};
	struct thinning thinning = {};
	bool overflowed = false;

	thinning_begin(&thinning, 0);
	for (uint32_t i = 0; i < total; i++) {
		uint32_t tid = i % 2000 == 1000;
		struct record record = { RECORD_SAMPLE,
					 .stamp = { .tid = tid, .time = i * 10000ULL },
					 .sample.period = 1 };

		if (!thinning_applies(&thinning, &record) ||
		    thinning_keeps(&thinning, &record, used, room)) {
			kept[tid]++;
			weights[tid] += record.sample.period;
			used += 4;
		}
		used--;
		overflowed |= i > 1000 && used > room + 64;
	}
	table_clear(&thinning.shares);
	return !overflowed && kept[1] == total / 2000 && kept[0] > total / 5 &&
	       weights[0] > total / 100 * 99 && weights[0] + weights[1] <= total;
}

#define RUN(test) ksft_test_result(test(), #test "\n")

int main(void)
{
	ksft_print_header();
	ksft_set_plan(10);
	RUN(maps_match_a_model);
	RUN(long_record_wraps_whole_at_every_offset);
	RUN(short_sample_is_refused);
	RUN(kernel_symbols_end_where_they_should);
	RUN(thread_name_cannot_forge_fields);
	RUN(mapped_paths_keep_their_spaces);
	RUN(tracepoint_fields_stay_in_bounds);
	RUN(reasons_follow_from_kernel_frames);
	RUN(free_memory_is_what_is_cheap_to_take);
	RUN(overload_spares_a_quiet_thread_and_keeps_the_weights);
	ksft_finished();
}
