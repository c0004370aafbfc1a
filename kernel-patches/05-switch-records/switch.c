// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_RECORD_SWITCH and PERF_RECORD_SWITCH_CPU_WIDE, included by core.c.
 * All of it runs under the runqueue lock, so it must not wake the reader.
 */

static void perf_switch_record(struct perf_event *event,
			       struct task_struct *other, u16 misc)
{
	/* Only an event on the whole CPU may learn of other tasks. */
	bool cpu_wide = !(event->attach_state & PERF_ATTACH_TASK);
	struct perf_event_header header = {
		.type = PERF_RECORD_SWITCH,
		.misc = misc,
		.size = sizeof(header),
	};
	struct perf_output_handle handle;
	struct perf_sample_data sample;
	u32 ids[2];

	if (cpu_wide) {
		header.type = PERF_RECORD_SWITCH_CPU_WIDE;
		header.size += sizeof(ids);
		ids[0] = perf_event_pid(event, other);
		ids[1] = perf_event_tid(event, other);
	}
	perf_event_header__init_id(&header, &sample, event);
	if (perf_output_begin(&handle, event, TREE_BEGIN_ARGUMENTS))
		return;

	perf_output_put(&handle, header);
	if (cpu_wide)
		perf_output_put(&handle, ids);
	perf_event__output_id_sample(event, &handle, &sample);
	perf_output_end(&handle);
}

static void perf_switch_context(struct perf_event_context *ctx,
				struct task_struct *other, u16 misc)
{
	struct perf_event *event;

	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (event->attr.context_switch &&
		    event->state >= PERF_EVENT_STATE_INACTIVE &&
		    event_filter_match(event))
			perf_switch_record(event, other, misc);
	}
}

/* Current is leaving the CPU to @other if @out, else taking it from @other. */
static void perf_switch_records(struct task_struct *other, bool out)
{
	struct perf_cpu_context *cpuctx;
	struct perf_event_context *ctx;
	struct pmu *pmu;
	u16 misc = 0;
	int ctxn;

	if (out)
		misc |= PERF_RECORD_MISC_SWITCH_OUT;
	if (out && current->on_rq)
		misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	rcu_read_lock();
	list_for_each_entry_rcu(pmu, &pmus, entry) {
		/* PMUs share contexts: visit each through its owner. */
		cpuctx = this_cpu_ptr(pmu->pmu_cpu_context);
		if (cpuctx->TREE_UNIQUE_PMU == pmu)
			perf_switch_context(&cpuctx->ctx, other, misc);
	}
	for_each_task_context_nr(ctxn) {
		ctx = rcu_dereference(current->perf_event_ctxp[ctxn]);
		if (ctx)
			perf_switch_context(ctx, other, misc);
	}
	rcu_read_unlock();
}
