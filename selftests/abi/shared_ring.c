// SPDX-License-Identifier: GPL-2.0
/* Several events that write to one ring, and come and go while it is in use. */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"

static void join_poll_and_leave(const struct event *owner)
{
	struct pollfd guest = { .events = POLLIN };

	guest.fd = syscall(SYS_perf_event_open, &owner->attr, 0, -1, -1, 0);
	CHECK(guest.fd >= 0);
	CHECK(!ioctl(guest.fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd));
	CHECK(poll(&guest, 1, 0) >= 0);
	CHECK(!close(guest.fd));
}

TEST(a_closed_event_leaves_the_ring_that_it_shared)
{
	struct perf_event_attr attr = sampling(PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_SAMPLE_TID, 0);
	struct pollfd reader = { .events = POLLIN };
	struct record record;
	struct event owner;

	/* An unpatched kernel, which this could hang, refuses the flag. */
	attr.context_switch = 1;
	attr.wakeup_events = 1;
	owner = open_event(attr, 0, -1, 4);
	reader.fd = owner.fd;
	enable(&owner);
	for (int i = 0; i < 20; i++) {
		join_poll_and_leave(&owner);
		/* Long enough for its memory to be freed, so that the next one reuses it. */
		usleep(50000);
		CHECK_EQ(poll(&reader, 1, 1000), 1);
		CHECK(next_sample(&owner, &record));
		while (next_record(&owner, &record))
			;
	}
}
