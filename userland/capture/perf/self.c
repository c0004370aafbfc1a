// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>

#include "capture/perf/self.h"
#include "lib/sys/sys.h"

#define RING_BYTES (2 * PAGE) /* the control page and the data */
#define MAX_RECORD 128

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
	char *ring = (char *)syscall(SYS_mmap2, NULL, RING_BYTES, PROT_READ | PROT_WRITE,
				     MAP_SHARED, event->fd, 0);

	if (ring == MAP_FAILED)
		return errno == EPERM ? ENOBUFS : errno;
	/* Old kernels copy the ring into a child, where it would keep the event alive. */
	syscall(SYS_madvise, ring, RING_BYTES, MADV_DONTFORK);
	ring_init(&event->ring, ring, PAGE, PAGE);
	/* Both pages fault on first use: better now than in a sample. */
	*(volatile __u64 *)&event->ring.control->data_tail = *(volatile char *)(ring + PAGE);
	return 0;
}

/* Returns the descriptor, or -1 and errno. */
static int open_disabled(const struct self_request *request)
{
	const struct perfdata_event *what = &request->event;
	struct perf_event_attr attr = {
		.type = what->type,
		.size = PERF_ATTR_SIZE_VER0,
		.config = what->config,
		.sample_period = what->period,
		/* Not PERF_SAMPLE_PERIOD, with which software events ignore their period. */
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_READ | what->extra_fields,
		.disabled = 1,
		.exclude_kernel = request->user_only,
		.freq = what->freq,
		.wakeup_events = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

int self_open(struct self_event *event, const struct self_request *request, int signal)
{
	struct f_owner_ex owner = { F_OWNER_TID, sys_gettid() };
	int fd = fd_adopt(open_disabled(request), signal), error;

	if (fd < 0)
		return errno;
	*event = (struct self_event){ .what = &request->event, .fd = fd, .signal = signal };
	event->period = event->what->freq ? 1 : event->what->period;
	if (syscall(SYS_fcntl64, fd, F_SETFD, FD_CLOEXEC) ||
	    syscall(SYS_fcntl64, fd, F_SETOWN_EX, &owner) ||
	    syscall(SYS_fcntl64, fd, F_SETFL, O_ASYNC))
		error = errno;
	else
		error = map_ring(event);
	if (error)
		sys_close(fd);
	return error;
}

static bool has_fd(const struct self_event *event)
{
	return self_is_open(event) && fd_is_ours(event->fd, event->signal);
}

void self_enable(const struct self_event *event)
{
	if (has_fd(event))
		syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void self_disable(const struct self_event *event)
{
	if (has_fd(event))
		syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void self_abandon(struct self_event *event)
{
	if (has_fd(event))
		sys_close(event->fd);
	event->ring.control = NULL;
}

void self_close(struct self_event *event)
{
	void *ring = event->ring.control;

	self_abandon(event);
	if (ring)
		syscall(SYS_munmap, ring, RING_BYTES);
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
	uint64_t words[MAX_RECORD / sizeof(uint64_t)];
	const struct sample_record *record = (const void *)words;

	while (event->ring.tail != head) {
		uint32_t size = ring_next_size(&event->ring);

		ring_copy(&event->ring, words,
			  min_u64(size ?: sizeof(record->header), sizeof(words)));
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
	if (head - event->ring.tail > PAGE - MAX_RECORD) {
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

static bool take_signal(int signal)
{
	uint64_t set = 1ULL << (signal - 1);
	const long no_time[2] = { 0, 0 };
	bool taken = false;

	while (syscall(SYS_rt_sigtimedwait, &set, NULL, no_time, KERNEL_SIGSET) == signal)
		taken = true;
	return taken;
}

/* With a file, the fault is a copy-on-write too. */
static bool cause_fault(int file)
{
	volatile char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);

	if (page == MAP_FAILED)
		return false;
	*page = 1;
	munmap((void *)page, PAGE);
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
		{ .type = PERF_TYPE_SOFTWARE, .config = config, .period = period }, true
	};
}

bool kernel_counts_minor_faults(void)
{
	struct self_request request = own_faults(PERF_COUNT_SW_PAGE_FAULTS_MIN, 0);
	int fd = open_disabled(&request);
	uint64_t count = 1;

	if (fd < 0)
		return true;
	syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0);
	if (cause_fault(-1))
		syscall(SYS_read, fd, &count, sizeof(count));
	sys_close(fd);
	return count;
}

/*
 * ARM's old kernels run irq_work only from the tick. 3.0 sends a tracepoint's signal that way,
 * and later ones every signal. One try could meet a tick by chance; eight do not.
 */
bool self_signals_promptly(const struct self_request *request, int signal)
{
	struct self_request faults = own_faults(PERF_COUNT_SW_PAGE_FAULTS, 1);
	struct self_event event = {};
	int file = -1;
	bool prompt;

	if (request->event.type == PERF_TYPE_TRACEPOINT) {
		faults = *request;
		faults.event.period = 1;
		faults.event.freq = false;
		file = sys_open("/proc/self/exe", O_RDONLY);
	}
	prompt = !self_open(&event, &faults, signal);
	self_enable(&event);
	for (int i = 0; prompt && i < 8; i++)
		prompt = fault_is_signalled(file, signal);
	self_close(&event);
	take_signal(signal);
	if (file >= 0)
		sys_close(file);
	return prompt;
}
