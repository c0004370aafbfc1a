# SPDX-License-Identifier: GPL-2.0
"""What the threads of programs/waits.c do, and what a recording of them must therefore hold."""

import re

from recordings import MS, assert_near, lost, report, stacks, succeeded

# thread: its frames under outer(), the C library's entry, the reason, milliseconds
WAITS = {
    "sleep": (["in_sleep"], "nanosleep", "[sleep]", 1000),
    "mutex": (["in_mutex"], "pthread_mutex_lock", "[lock]", 1200),
    "pipe": (["in_pipe"], "read", "[ipc]", 1400),
    "socket": (["in_socket"], "recv", "[ipc]", 1500),
    "poll": (["in_poll"], "poll", "[poll]", 900),
    "child": (["in_child"], "wait4", "[child]", 1100),
}
THREADS = " ".join(WAITS) + " signal"


def own_measures(run, name):
    succeeded(run, name)
    rows = map(str.split, run.text(f"{name}.out").splitlines())
    return {thread: (int(off_cpu), int(life)) for thread, off_cpu, life in rows}


def check_chain(stack, thread, frames, entry):
    """Two frames of libc start a thread; then come the program's own, exactly."""
    kernel = [frame for frame in stack if frame.endswith("_[k]")]
    user = stack[1:-1 - len(kernel)]
    ours = ["run_waiter", "outer", *frames]
    assert stack[0] == thread and "[incomplete]" not in stack, stack
    assert user[2:2 + len(ours)] == ours, stack
    assert entry in user[2 + len(ours)] and len(user) <= len(ours) + 6, stack
    assert len(kernel) >= 3 and stack[-1 - len(kernel):-1] == kernel, stack
    assert "schedule" in kernel[-1], stack


def check_known_waits(run, name):
    succeeded(run, name)
    assert lost(run, name) == 0
    found = stacks(run, name)
    for thread, (frames, entry, reason, milliseconds) in WAITS.items():
        stack, time = max(((stack, time) for stack, time in found if stack[0] == thread),
                          key=lambda pair: pair[1])
        check_chain(stack, thread, frames, entry)
        assert stack[-1] == reason, stack
        print(f"# {name}: {thread} waited {time / MS:.1f} ms of {milliseconds}")
        assert_near(time, milliseconds * MS)


def check_lives(run, name, real_time=False):
    """A thread cannot time its own exit, which a busy host draws out when the clock is real."""
    for thread, (_, life) in own_measures(run, name).items():
        row = re.search(rf"(\S+) +(\S+) +(\S+) +(\S+)  {thread}\b",
                        report(run, name, "-t", thread))
        lifetime, *parts = (float(number) * MS for number in row.groups())
        total = sum(parts)
        print(f"# {name}: {thread} accounts for {total / MS:.1f} ms of {life / MS:.1f}")
        assert_near(total, lifetime, 0.02)
        assert_near(min(total, life) if real_time else total, life, 0.02)
