// SPDX-License-Identifier: GPL-2.0
/* The commands of abi.h. Nothing that comes from user space is used before it is checked here. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/ratelimit.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"
#include "hooks/mapping.h"
#include "hooks/switch.h"
#include "hooks/task.h"
#include "hooks/timer.h"
#include "needs.h"
#include "session.h"
#include "symbols.h"

/* More than a year, and far from overflowing a time. */
#define MAX_CLOCK_PERIOD (1ULL << 55)

struct recorder {
	struct mutex lock; /* one command or read at a time */
	bool greeted;
	struct session *session; /* once it is set, until the file closes */
	unsigned int needs;
};

union argument {
	struct armstack_hello hello;
	struct armstack_explain explain;
	struct armstack_open open;
	struct armstack_watch watch;
	struct armstack_collect collect;
	struct armstack_read read;
	__u32 tid;
};

static int hello(struct recorder *recorder, struct armstack_hello *hello)
{
	hello->module_version = ARMSTACK_ABI_VERSION;
	recorder->greeted = hello->helper_version == ARMSTACK_ABI_VERSION;
	if (recorder->greeted)
		return 0;
	pr_notice_ratelimited(
		"refused a helper of interface version %u: this module has version %u\n",
		hello->helper_version, ARMSTACK_ABI_VERSION);
	return -EPROTO;
}

static int explain(struct armstack_explain *explain)
{
	BUILD_BUG_ON(sizeof(explain->obstacle) != OBSTACLE_SIZE);
	if (explain->event >= ARMSTACK_NR_EVENTS)
		return -EINVAL;
	memset(explain->obstacle, 0, sizeof(explain->obstacle));
	armstack_can_record(explain->event, explain->obstacle);
	return 0;
}

static bool is_valid(const struct armstack_open *asked)
{
	BUILD_BUG_ON(sizeof(struct armstack_sample) + ARMSTACK_MAX_KERNEL_FRAMES * sizeof(u32) +
			     ARMSTACK_JAVA_SIZE + ARMSTACK_USER_SIZE(ARMSTACK_MAX_STACK_SIZE) >
		     ARMSTACK_MAX_RECORD_SIZE);
	return asked->events && !(asked->events >> ARMSTACK_NR_EVENTS) &&
	       !(asked->flags &
		 ~(ARMSTACK_ALL_PROCESSES | ARMSTACK_DATA_MAPPINGS | ARMSTACK_LARGE_COPIES)) &&
	       (!asked->rules_size ||
		(is_power_of_2(asked->rules_size) && asked->rules_size >= UNWIND_MIN_STORE &&
		 asked->rules_size <= ARMSTACK_MAX_RULES_SIZE)) &&
	       !asked->reserved && asked->stack_size <= ARMSTACK_MAX_STACK_SIZE &&
	       !(asked->stack_size % 8) && is_power_of_2(asked->ring_size) &&
	       asked->ring_size >= ARMSTACK_MIN_RING_SIZE &&
	       asked->ring_size <= ARMSTACK_MAX_RING_SIZE && asked->fault_period &&
	       (!(asked->events & BIT(ARMSTACK_CLOCK)) ||
		(asked->clock_period >= ARMSTACK_MIN_CLOCK_PERIOD &&
		 asked->clock_period <= MAX_CLOCK_PERIOD));
}

/* The helper keeps to less. This only stops a request that is sure to get something killed. */
static bool fits_in_memory(const struct armstack_open *asked)
{
	struct sysinfo memory;

	si_meminfo(&memory);
	return (asked->ring_size >> PAGE_SHIFT) * nr_cpu_ids <= memory.totalram / 4;
}

static int open_session(struct recorder *recorder, const struct armstack_open *asked)
{
	struct session *session;
	int error;

	if (recorder->session)
		return -EALREADY;
	if (!is_valid(asked))
		return -EINVAL;
	if (!fits_in_memory(asked))
		return -ENOMEM;
	session = armstack_session_create(asked);
	if (IS_ERR(session))
		return PTR_ERR(session);
	error = armstack_get_needs(asked, &recorder->needs);
	if (error) {
		armstack_session_destroy(session);
		return error;
	}
	smp_wmb(); /* poll() takes no lock */
	WRITE_ONCE(recorder->session, session);
	return 0;
}

static bool is_pid(u32 pid)
{
	return pid && pid < PID_MAX_LIMIT;
}

/* An earlier process with that pid may have been recorded. */
static void forget_mappings(struct session *session, pid_t pid)
{
	unsigned long flags;

	if (!armstack_enter(&flags))
		return;
	armstack_rules_remap(&session->rules, pid, 0, ~0u);
	armstack_leave(flags);
}

static int watch(struct session *session, const struct armstack_watch *watch)
{
	struct task_struct *task;
	int error = -ESRCH;

	if (watch->flags > ARMSTACK_JAVA || watch->pid == session->recorder)
		return -EINVAL;
	if (!is_pid(watch->pid))
		return -ESRCH;
	rcu_read_lock();
	task = pid_task(find_pid_ns(watch->pid, &init_pid_ns), PIDTYPE_PID);
	if (task && task->tgid == watch->pid)
		error = 0;
	rcu_read_unlock();
	if (error)
		return error;
	if (watch->flags & ARMSTACK_FROM_EXEC) {
		session->command = watch->pid;
	} else if (watch->flags & ARMSTACK_JAVA) {
		set_bit(watch->pid, session->java);
	} else if (!test_bit(watch->pid, session->watched)) {
		forget_mappings(session, watch->pid);
		set_bit(watch->pid, session->watched);
	}
	return 0;
}

static int read_memory(struct session *session, struct armstack_read *read)
{
	struct task_struct *task;
	int size;

	if (read->size > sizeof(read->bytes))
		return -EINVAL;
	if (!is_pid(read->pid) || !test_bit(read->pid, session->watched))
		return -ESRCH;
	if (!armstack_access_process)
		return -EOPNOTSUPP;
	task = armstack_get_task(read->pid);
	if (!task)
		return -ESRCH;
	size = armstack_access_process(task, read->address, read->bytes, read->size, 0);
	put_task_struct(task);
	read->size = max(size, 0);
	return 0;
}

static void start_own_clock(void *session)
{
	unsigned long flags;

	if (!armstack_enter(&flags))
		return;
	armstack_clock_follow(session, current);
	armstack_leave(flags);
}

static int run_in_session(struct session *session, unsigned int command, union argument *argument)
{
	switch (command) {
	case ARMSTACK_WATCH:
		return watch(session, &argument->watch);
	case ARMSTACK_START:
		session->started = true;
		on_each_cpu(start_own_clock, session, true);
		return 0;
	case ARMSTACK_STOP:
		session->started = false;
		return 0;
	case ARMSTACK_COLLECT:
		armstack_mend_mappings(session);
		armstack_session_collect(session, &argument->collect);
		return 0;
	case ARMSTACK_READ:
		return read_memory(session, &argument->read);
	default:
		return is_pid(argument->tid) ? armstack_look_at(session, argument->tid) : -ESRCH;
	}
}

static int run(struct recorder *recorder, unsigned int command, union argument *argument)
{
	if (command == ARMSTACK_HELLO)
		return hello(recorder, &argument->hello);
	if (!recorder->greeted)
		return -EPROTO;
	if (command == ARMSTACK_EXPLAIN)
		return explain(&argument->explain);
	if (command == ARMSTACK_OPEN)
		return open_session(recorder, &argument->open);
	return recorder->session ? run_in_session(recorder->session, command, argument) : -ENXIO;
}

static bool is_command(unsigned int command)
{
	static const unsigned int commands[] = {
		ARMSTACK_HELLO, ARMSTACK_EXPLAIN, ARMSTACK_OPEN, ARMSTACK_WATCH, ARMSTACK_START,
		ARMSTACK_STOP,	ARMSTACK_COLLECT, ARMSTACK_LOOK, ARMSTACK_READ,
	};

	return _IOC_NR(command) < ARRAY_SIZE(commands) && commands[_IOC_NR(command)] == command;
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct recorder *recorder = file->private_data;
	void __user *user = (void __user *)address;
	size_t size = _IOC_SIZE(command);
	union argument argument;
	int error;

	if (!is_command(command) || size > sizeof(argument))
		return -ENOTTY;
	if (_IOC_DIR(command) & _IOC_WRITE && copy_from_user(&argument, user, size))
		return -EFAULT;
	if (mutex_lock_killable(&recorder->lock))
		return -EINTR;
	error = run(recorder, command, &argument);
	mutex_unlock(&recorder->lock);
	if (_IOC_DIR(command) & _IOC_READ && (!error || command == ARMSTACK_HELLO) &&
	    copy_to_user(user, &argument, size))
		return -EFAULT;
	return error;
}

static ssize_t on_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct recorder *recorder = file->private_data;
	ssize_t result = -ENXIO;

	if (mutex_lock_killable(&recorder->lock))
		return -EINTR;
	if (recorder->session)
		result = armstack_rings_read(recorder->session->rings, recorder->session->collected,
					     to, size);
	mutex_unlock(&recorder->lock);
	return result;
}

static ssize_t on_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	struct recorder *recorder = file->private_data;
	ssize_t result = -ENXIO;

	if (mutex_lock_killable(&recorder->lock))
		return -EINTR;
	if (recorder->session)
		result = armstack_rules_learn(&recorder->session->rules, from, size);
	mutex_unlock(&recorder->lock);
	return result;
}

static __poll_t on_poll(struct file *file, poll_table *table)
{
	struct recorder *recorder = file->private_data;
	struct session *session = READ_ONCE(recorder->session);

	if (!session)
		return EPOLLERR;
	poll_wait(file, &session->readers, table);
	return armstack_session_news(session);
}

static int on_open(struct inode *inode, struct file *file)
{
	struct recorder *recorder;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	/* The records hold the ids that only the first namespace knows. */
	if (task_pid(current)->level)
		return -EXDEV;
	recorder = kzalloc(sizeof(*recorder), GFP_KERNEL);
	if (!recorder)
		return -ENOMEM;
	mutex_init(&recorder->lock);
	file->private_data = recorder;
	return nonseekable_open(inode, file);
}

static int on_release(struct inode *inode, struct file *file)
{
	struct recorder *recorder = file->private_data;

	if (recorder->session)
		armstack_session_destroy(recorder->session);
	armstack_put_needs(recorder->needs);
	kfree(recorder);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.unlocked_ioctl = on_ioctl,
	.read = on_read,
	.write = on_write,
	.poll = on_poll,
	.llseek = no_llseek,
};

struct miscdevice armstack_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "armstack",
	.fops = &operations,
	.mode = 0600,
};
