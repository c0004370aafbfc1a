// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "compat/timers.h"
#include "user_memory.h"
#include "walk.h"

/* Copies beyond the usual size earn a byte every 64 ns, which is 16 KB for a sample at 1 kHz. */
#define CREDIT_SHIFT 6
#define MAX_CREDIT (4 << 20)
/* An address that has missed this often is one that the recorder can teach nothing about. */
#define HOPELESS_REPEATS 64
/* A walk that adds less than this is too short to be worth timing. */
#define LEAST_TIMED 1024

static unsigned long longest_walk;
module_param(longest_walk, ulong, 0644);
MODULE_PARM_DESC(longest_walk, "The longest that a sample has kept interrupts off, in ns");

struct copying {
	struct user_window *window;
	struct armstack_miss *miss;
	void *end, *limit;
};

static const void *open_page(void *window, u32 address)
{
	return armstack_window_move(window, address);
}

/* Each run of pages that can be read becomes one piece. */
static void copy_span(struct copying *copying, struct unwind_span span, u32 most)
{
	struct armstack_miss *miss = copying->miss;
	struct armstack_piece *piece = NULL;
	u32 at, size;

	for (at = span.start; at < span.end; at += size) {
		const void *page = armstack_window_move(copying->window, at & -UNWIND_PAGE);
		size_t room = copying->limit - copying->end;

		size = min(UNWIND_PAGE - at % UNWIND_PAGE, span.end - at);
		if (!page) {
			piece = NULL;
			continue;
		}
		if (!most || room <= sizeof(*piece) ||
		    (!piece && miss->nr_pieces == ARMSTACK_MAX_PIECES))
			return;
		if (!piece) {
			piece = copying->end;
			piece->start = at;
			piece->size = 0;
			miss->nr_pieces++;
			copying->end += sizeof(*piece);
			room -= sizeof(*piece);
		}
		size = min_t(u32, min(size, most), room);
		memcpy(copying->end, page + at % UNWIND_PAGE, size);
		copying->end += size;
		piece->size += size;
		most -= size;
	}
}

/* A wrong or huge stack must not cost the CPU much, nor the ring all its room. */
static u32 spare_size(struct session *session, struct rules_cpu *own, u64 now)
{
	const struct ring *ring = &session->rings[raw_smp_processor_id()];
	u32 used = ring_used(ring) + ARMSTACK_MAX_RECORD_SIZE, half = ring->size / 2;

	if (!(session->asked.flags & ARMSTACK_LARGE_COPIES) || used >= half)
		return 0;
	own->credit = min_t(u64, own->credit + ((now - own->credited) >> CREDIT_SHIFT), MAX_CREDIT);
	own->credited = now;
	return min3(own->credit, half - used,
		    ARMSTACK_RECORD_LIMIT(ring->size) - ARMSTACK_MAX_RECORD_SIZE) &
	       ~3u;
}

static void find_bounds(struct unwind_bounds *bounds, const struct sighting *seen)
{
	struct task_struct *task = seen->task;

	/* The vectors of arguments, above the first SP, prove where a process's stack starts. */
	bounds->arguments = max(seen->mm->start_stack, seen->mm->arg_start);
	/* Old bionic has the main thread's TLS among its frames. */
	bounds->thread_pointer = thread_group_leader(task) ? 0 : tls_of(task);
	bounds->alternate_start = task->sas_ss_sp;
	bounds->alternate_size = task->sas_ss_size;
}

/* Returns the record's new end. */
static void *add_pieces(struct session *session, const struct sighting *seen,
			const struct unwind_live *live, struct armstack_sample *sample,
			struct armstack_miss *miss)
{
	struct rules_cpu *own = &session->rules.cpus[raw_smp_processor_id()];
	u32 usual = session->asked.stack_size,
	    spare = spare_size(session, own, sample->record.time);
	struct copying copying = { live->context, miss, miss + 1, NULL };
	struct unwind_bounds bounds;
	struct unwind_span spans[2];
	u32 nr_spans, below, copied;

	find_bounds(&bounds, seen);
	bounds.usual_size = usual;
	nr_spans = unwind_live_rest(live, &miss->outcome, &bounds, spans);
	below = (miss->outcome.progress.next.sp & ~3u) - spans[0].start;
	copying.limit = copying.end + ARMSTACK_PIECES_SIZE(usual) + spare;
	miss->nr_pieces = 0;
	copy_span(&copying, spans[0], below + usual + spare);
	if (nr_spans > 1)
		copy_span(&copying, spans[1], usual + spare);
	copied = copying.end - (void *)(miss + 1);
	if (copied > usual)
		own->credit -= min(copied - usual, spare);
	return copying.end;
}

static void *add_miss(struct session *session, const struct sighting *seen,
		      const struct unwind_live *live, struct armstack_sample *sample,
		      const struct unwind_outcome *outcome, u32 epoch)
{
	struct armstack_miss *miss = (void *)(live->frames + outcome->progress.nr_frames);

	if (outcome->verdict == UNWIND_LIVE_UNKNOWN && outcome->repeats &&
	    outcome->repeats < HOPELESS_REPEATS)
		session->rules.cpus[raw_smp_processor_id()].repeats++;
	miss->outcome = *outcome;
	miss->epoch = epoch;
	return add_pieces(session, seen, live, sample, miss);
}

static void note_length(const struct armstack_record *record)
{
	unsigned long length = local_clock() - record->time;

	if (length > READ_ONCE(longest_walk))
		WRITE_ONCE(longest_walk, length);
}

/* Returns the record's new end. */
static void *add_java_frames(const struct sighting *seen, const struct unwind_live *live,
			     struct armstack_sample *sample, void *end)
{
	struct unwind_java_walk walk = { tls_of(seen->task), seen->task->pid, end, 0 };

	sample->java = unwind_java(live, &walk);
	sample->nr_java_frames = walk.nr_frames;
	return walk.frames + walk.nr_frames;
}

void *armstack_walk(struct session *session, const struct sighting *seen, u32 epoch, bool with_java,
		    struct armstack_sample *sample, void *end)
{
	struct rules_cpu *own = &session->rules.cpus[raw_smp_processor_id()];
	struct unwind_outcome outcome;
	struct user_window window;
	struct unwind_live live;

	armstack_window_open(&window, seen->mm);
	live.store = session->rules.store;
	live.recent = own->recent;
	live.recent_size = session->rules.recent_size;
	live.page = open_page;
	live.context = &window;
	live.pid = seen->task->tgid;
	live.regs = &sample->regs;
	live.frames = with_java ? add_java_frames(seen, &live, sample, end) : end;
	live.max_frames = ARMSTACK_MAX_USER_FRAMES;

	arch_spin_lock(&own->lock);
	unwind_live(&live, &outcome);
	arch_spin_unlock(&own->lock);
	sample->verdict = outcome.verdict;
	sample->nr_user_frames = outcome.progress.nr_frames;
	if (outcome.verdict > UNWIND_LIVE_FULL)
		end = add_miss(session, seen, &live, sample, &outcome, epoch);
	else
		end = live.frames + outcome.progress.nr_frames;
	if (!armstack_window_close(&window))
		return NULL;
	if (end - (void *)live.frames >= LEAST_TIMED)
		note_length(&sample->record);
	return end;
}
