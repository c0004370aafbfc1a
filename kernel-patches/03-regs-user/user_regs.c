// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_SAMPLE_REGS_USER, included by core.c. A sample gains:
 *
 *	u64 abi;
 *	u64 regs[weight(sample_regs_user)];	unless abi is NONE
 */

#ifndef PERF_ARCH_USER_REGS
#define PERF_ARCH_USER_REGS 0
#define perf_arch_user_reg(regs, n) 0
#define perf_arch_user_sp(regs) 0
#endif

#define PERF_USER_ATTR_START \
	(PERF_ATTR_SIZE_VER3 - sizeof(struct perf_user_attr))

/* Fetch the members that the kernel's struct perf_event_attr stops short of. */
static int perf_copy_user_attr(struct perf_event_attr __user *uattr,
			       const struct perf_event_attr *attr,
			       struct perf_user_attr *user)
{
	u32 size = min_t(u32, attr->size, PERF_ATTR_SIZE_VER3);

	BUILD_BUG_ON(sizeof(*attr) > PERF_USER_ATTR_START);

	memset(user, 0, sizeof(*user));
	if (size > PERF_USER_ATTR_START &&
	    copy_from_user(user, (void __user *)uattr + PERF_USER_ATTR_START,
			   size - PERF_USER_ATTR_START))
		return -EFAULT;

	if (!(attr->sample_type & PERF_SAMPLE_REGS_USER))
		return 0;
	if (!user->sample_regs_user ||
	    user->sample_regs_user >> PERF_ARCH_USER_REGS)
		return -EINVAL;
	return 0;
}

static const struct perf_user_attr *perf_user_attr(struct perf_event *event)
{
	return event->parent ? &event->parent->user_attr : &event->user_attr;
}

/*
 * A kernel thread may borrow an mm, and an exiting task drops its own before
 * tearing it down. Only current changes any of this, so the answer holds from
 * sizing a sample to writing it.
 */
static struct pt_regs *perf_user_regs(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!current->mm || (current->flags & PF_KTHREAD) || !user_mode(regs))
		return NULL;
	return regs;
}

static void perf_prepare_user_regs(struct perf_event_header *header,
				   struct perf_event *event)
{
	u32 mask = perf_user_attr(event)->sample_regs_user;

	if (!(event->attr.sample_type & PERF_SAMPLE_REGS_USER))
		return;

	header->size += sizeof(u64);
	if (perf_user_regs())
		header->size += hweight32(mask) * sizeof(u64);
}

static void perf_output_user_regs(struct perf_output_handle *handle,
				  struct perf_event *event)
{
	u32 mask = perf_user_attr(event)->sample_regs_user;
	u64 out[1 + PERF_ARCH_USER_REGS];
	struct pt_regs *regs;
	int reg, count = 1;

	if (!(event->attr.sample_type & PERF_SAMPLE_REGS_USER))
		return;

	regs = perf_user_regs();
	out[0] = regs ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_NONE;
	for (reg = 0; regs && reg < PERF_ARCH_USER_REGS; reg++) {
		if (mask & BIT(reg))
			out[count++] = (u32)perf_arch_user_reg(regs, reg);
	}
	perf_output_copy(handle, out, count * sizeof(u64));
}
