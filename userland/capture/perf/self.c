// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>

#include "capture/perf/self.h"
#include "lib/sys/sys.h"

/* A tick's worth of faults, each with a stack, needs more than one page. */
#define STACKS_RING_SIZE (64 * PAGE)
#define NR_USER_REGS 16

struct sample_record {
	struct perf_event_header header;
	uint64_t ip;
	uint64_t address;
	uint32_t cpu, reserved;
	uint64_t count;
	uint32_t raw_size;
	uint8_t raw[];
};

static int map_ring(struct self_event *event)
{
	uint32_t size = event->has_stacks ? STACKS_RING_SIZE : PAGE;
	long result = sys_call(SYS_mmap2, NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_SHARED,
			       event->fd, 0);
	char *ring = (char *)result;

	if (sys_failed(result))
		return result == -EPERM ? ENOBUFS : -result;
	/* Old kernels copy the ring into a child, where it would keep the event alive. */
	sys_call(SYS_madvise, ring, PAGE + size, MADV_DONTFORK);
	ring_init(&event->ring, ring, PAGE, size);
	/* Its pages fault on first use: better now than in a sample. */
	for (; size; size -= PAGE)
		*(volatile __u64 *)&event->ring.control->data_tail =
			*(volatile char *)(ring + size);
	return 0;
}

/* Returns the descriptor, or a negative errno. */
static int open_disabled(const struct self_request *request, uint64_t period, pid_t tid,
			 bool with_stack)
{
	const struct perfdata_event *what = &request->event;
	struct perf_event_attr attr = {
		.type = what->type,
		.size = with_stack ? PERF_ATTR_SIZE_VER3 : PERF_ATTR_SIZE_VER0,
		.config = what->config,
		.sample_period = period,
		/* Not PERF_SAMPLE_PERIOD, with which software events ignore their period. */
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_READ | what->extra_fields |
			       (with_stack ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
		.disabled = 1,
		.exclude_kernel = request->user_only,
		.freq = what->freq,
		.wakeup_events = 1,
		.sample_regs_user = (1 << NR_USER_REGS) - 1,
		.sample_stack_user = SELF_STACK_SIZE,
	};

	return sys_call(SYS_perf_event_open, &attr, tid, -1, -1, 0);
}

static int open_with_ring(struct self_event *event, const struct self_request *request,
			  uint64_t period, pid_t tid)
{
	struct f_owner_ex owner = { F_OWNER_TID, tid };
	int fd = fd_adopt(open_disabled(request, period, tid, event->has_stacks), event->signal),
	    error;

	if (fd < 0)
		return -fd;
	event->fd = fd;
	error = -(sys_call(SYS_fcntl64, fd, F_SETFD, FD_CLOEXEC)	 ?:
			  sys_call(SYS_fcntl64, fd, F_SETOWN_EX, &owner) ?:
			  sys_call(SYS_fcntl64, fd, F_SETFL, O_ASYNC));
	error = error ?: map_ring(event);
	if (error)
		sys_close(fd);
	event->has_fd = !error;
	return error;
}

int self_open(struct self_event *event, const struct self_request *request, uint64_t period,
	      pid_t tid, int signal)
{
	memset(event, 0, offsetof(struct self_event, record));
	event->what = &request->event;
	event->signal = signal;
	event->period = event->what->freq ? 1 : period;
	event->has_stacks = request->with_stack;
	if (event->has_stacks && !open_with_ring(event, request, period, tid))
		return 0;
	event->has_stacks = false;
	return open_with_ring(event, request, period, tid);
}

static bool has_fd(const struct self_event *event)
{
	return event->has_fd && fd_is_ours(event->fd, event->signal);
}

void self_enable(const struct self_event *event)
{
	if (has_fd(event))
		sys_call(SYS_ioctl, event->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void self_disable(const struct self_event *event)
{
	if (has_fd(event))
		sys_call(SYS_ioctl, event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool self_set_signals(const struct self_event *event, bool on)
{
	return has_fd(event) && !sys_call(SYS_fcntl64, event->fd, F_SETFL, on ? O_ASYNC : 0);
}

void self_drop_fd(struct self_event *event)
{
	if (has_fd(event))
		sys_close(event->fd);
	event->has_fd = false;
}

void self_abandon(struct self_event *event)
{
	self_drop_fd(event);
	event->ring.control = NULL;
}

void self_close(struct self_event *event)
{
	void *ring = event->ring.control;

	self_abandon(event);
	if (ring)
		sys_call(SYS_munmap, ring, PAGE + event->ring.size);
}

/* After the count: the registers' ABI, the registers, the room for the stack, it, and its size. */
static void decode_stack(const struct sample_record *record, struct overflow *overflow)
{
	const uint64_t *words = &record->count + 1, *stack = words + 1 + NR_USER_REGS;

	if (*words++ != PERF_SAMPLE_REGS_ABI_32 || *stack++ != SELF_STACK_SIZE)
		return;
	for (int i = 0; i < NR_USER_REGS; i++)
		overflow->regs.r[i] = words[i];
	overflow->regs.r[UNWIND_CPSR] = 0;
	overflow->regs.known = UNWIND_KNOWN_R0_R15;
	overflow->stack = (struct unwind_range){ stack, words[UNWIND_SP],
						 min_u64(stack[SELF_STACK_SIZE / sizeof(*stack)],
							 SELF_STACK_SIZE) };
}

static void decode(struct self_event *event, const struct sample_record *record,
		   struct overflow *overflow)
{
	/* With a frequency the kernel varies the period; the counter shows what it was. */
	if (event->what->freq && !event->after_loss)
		event->period = record->count - event->count;
	event->count = record->count;
	event->after_loss = false;

	overflow->lost = 0;
	overflow->period = event->period;
	overflow->ip = record->ip;
	overflow->address = record->address;
	overflow->cpu = record->cpu;
	overflow->in_kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
	overflow->raw_size = 0;
	overflow->regs.known = 0;
	if (event->has_stacks)
		decode_stack(record, overflow);
	if (event->what->type == PERF_TYPE_TRACEPOINT &&
	    record->raw_size <= sizeof(overflow->raw)) {
		/* A tracepoint's registers are the kernel's, whatever an old kernel says. */
		overflow->in_kernel = true;
		overflow->raw_size = record->raw_size;
		memcpy(overflow->raw, record->raw, record->raw_size);
	}
}

bool self_next(struct self_event *event, uint32_t head, struct overflow *overflow)
{
	uint64_t *words = event->record;
	const struct sample_record *record = (const void *)words;

	while (event->ring.tail != head) {
		uint32_t size = ring_next_size(&event->ring);

		ring_copy(&event->ring, words,
			  min_u64(size ?: sizeof(record->header), sizeof(event->record)));
		ring_consume(&event->ring, size ?: head - event->ring.tail);

		if (record->header.type == PERF_RECORD_SAMPLE) {
			/* News of a loss would have come before any record past this point. */
			if ((int32_t)(event->ring.tail - event->overrun_at) > 0)
				event->overrun = false;
			/* As it shortens the period, a kernel can report one event many times. */
			if (event->what->freq && record->count == event->count)
				continue;
			decode(event, record, overflow);
			return true;
		}
		if (record->header.type != PERF_RECORD_LOST)
			continue;
		event->after_loss = true;
		overflow->lost = event->overrun ? words[2] : 0;
		if (overflow->lost)
			return true;
	}
	return false;
}

void self_note_overrun(struct self_event *event, uint32_t head)
{
	if (head - event->ring.tail >
	    event->ring.size - (event->has_stacks ? sizeof(event->record) : SELF_MAX_RECORD)) {
		event->overrun = true;
		event->overrun_at = head;
	}
}

uint64_t self_untold_loss(const struct self_event *event)
{
	uint64_t count;

	if (!event->overrun || !event->period || !has_fd(event) ||
	    sys_read(event->fd, &count, sizeof(count)) != sizeof(count))
		return 0;
	return (count - event->count) / event->period;
}

/* With a file, the fault is a copy-on-write too. */
static bool cause_fault(int file)
{
	volatile char *page = sys_map(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);

	if (!page)
		return false;
	*page = 1;
	sys_call(SYS_munmap, page, PAGE);
	return true;
}

static bool fault_is_signalled(int file, int signal)
{
	take_signal(signal);
	return cause_fault(file) && take_signal(signal);
}

static struct self_request own_faults(uint64_t config, uint64_t period)
{
	return (struct self_request){
		{ .type = PERF_TYPE_SOFTWARE, .config = config, .period = period }, true, false
	};
}

bool kernel_counts_minor_faults(void)
{
	struct self_request request = own_faults(PERF_COUNT_SW_PAGE_FAULTS_MIN, 0);
	int fd = open_disabled(&request, 0, 0, false);
	uint64_t count = 1;

	if (fd < 0)
		return true;
	sys_call(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0);
	if (cause_fault(-1))
		sys_call(SYS_read, fd, &count, sizeof(count));
	sys_close(fd);
	return count;
}

/*
 * ARM's old kernels run irq_work only from the tick. 3.0 sends a tracepoint's signal that way,
 * and later ones every signal. One try could meet a tick by chance; eight do not.
 */
bool self_signals_promptly(const struct self_request *request, int signal)
{
	static struct self_request faults;
	static struct self_event event;
	int file = -1;
	bool prompt;

	faults = own_faults(PERF_COUNT_SW_PAGE_FAULTS, 1);
	if (request->event.type == PERF_TYPE_TRACEPOINT) {
		faults = *request;
		faults.event.period = 1;
		faults.event.freq = false;
		file = sys_open("/proc/self/exe", O_RDONLY);
	}
	prompt = !self_open(&event, &faults, 1, sys_gettid(), signal);
	self_enable(&event);
	for (int i = 0; prompt && i < 8; i++)
		prompt = fault_is_signalled(file, signal);
	self_close(&event);
	take_signal(signal);
	if (file >= 0)
		sys_close(file);
	return prompt;
}

static void *hurry_request;

bool self_hurry_signals(void)
{
	int fd = sys_open("/dev/armstack-signals", O_RDONLY | O_NONBLOCK);

	if (fd < 0)
		return false;
	hurry_request = sys_map(PAGE, PROT_NONE, MAP_PRIVATE, fd, 0);
	sys_close(fd);
	return hurry_request;
}

void self_stop_hurrying(void)
{
	if (hurry_request)
		sys_call(SYS_munmap, hurry_request, PAGE);
	hurry_request = NULL;
}
