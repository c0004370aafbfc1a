// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_SAMPLE_STACK_USER, included by core.c. A sample ends with:
 *
 *	u64  size;
 *	char data[size];
 *	u64  dyn_size;		the valid part of data; absent if size is 0
 */

static int perf_check_user_stack(const struct perf_event_attr *attr,
				 const struct perf_user_attr *user)
{
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return 0;
	if (!PERF_ARCH_USER_REGS || user->sample_stack_user >= USHRT_MAX ||
	    user->sample_stack_user % sizeof(u64))
		return -EINVAL;
	return 0;
}

static u32 perf_user_stack_size(unsigned long wanted, u16 header_size,
				struct pt_regs *regs)
{
	/* A record's size has 16 bits, and dyn_size needs room too. */
	long room = (long)USHRT_MAX - header_size - (long)sizeof(u64);
	unsigned long sp;

	if (!regs || room <= 0)
		return 0;

	sp = perf_arch_user_sp(regs);
	if (!sp || sp >= TASK_SIZE)
		return 0;

	wanted = min3(wanted, (unsigned long)room, TASK_SIZE - sp);
	return round_down(wanted, sizeof(u64));
}

static void perf_prepare_user_stack(struct perf_event_header *header,
				    struct perf_sample_data *data,
				    struct perf_event *event)
{
	u32 size = perf_user_attr(event)->sample_stack_user;

	if (!(data->type & PERF_SAMPLE_STACK_USER))
		return;

	header->size += sizeof(u64);
	size = perf_user_stack_size(size, header->size, perf_user_regs());
	if (size)
		header->size += size + sizeof(u64);
	data->user_stack_size = size;
}

static void perf_output_user_stack(struct perf_output_handle *handle,
				   struct perf_sample_data *data)
{
	unsigned long sp, left;
	u64 size;

	if (!(data->type & PERF_SAMPLE_STACK_USER))
		return;

	size = data->user_stack_size;
	perf_output_put(handle, size);
	if (!size)
		return;

	sp = perf_arch_user_sp(task_pt_regs(current));
	left = perf_output_user_bytes(handle, sp, size);
	size -= left;

	/* What we skip is zeroes or earlier records of this same ring. */
	while (left) {
		unsigned long piece = min(left, handle->size);

		perf_output_advance(handle, piece);
		left -= piece;
	}
	perf_output_put(handle, size);
}
