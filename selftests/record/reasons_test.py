#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Each blocking system call has its reason, with the kernel's names and without them."""

import collections

import guest
import tap
from recordings import (MS, PERF, for_perf, lost, messages, once, perf_only, run, stacks, succeeded,
                        weight)

CALLS = {
    "[lock]": "futex futex_time64 futex_pi futex_restart futex_waitv flock fcntl64 semop "
              "semtimedop",
    "[sleep]": "nanosleep clock_nanosleep nanosleep64 sleep_restart pause sigsuspend rt_sigsuspend "
               "rt_sigtimedwait timerfd signalfd",
    "[poll]": "select pselect6 pselect6_time64 poll poll_restart ppoll ppoll_time64 epoll_wait "
              "epoll_pwait epoll_pwait2 io_uring_enter",
    "[io]": "io_getevents",
    "[ipc]": "pipe_read pipe_write readv writev preadv2 splice tee vmsplice fifo_open eventfd_read "
             "eventfd_write socket_read socket_write recv recvfrom recvmsg recvmmsg send sendto "
             "sendmsg sendmmsg sendfile64 accept accept4 connect msgrcv msgsnd mq_timedreceive "
             "mq_timedsend",
    "[child]": "wait4 waitid clone clone3",
    "[other]": "terminal stopped stopped_epoll stopped_sleep",
}
REASONS = {call: reason for reason, calls in CALLS.items() for call in calls.split()}
# Only a user without root goes without the names, and the module is not for such a user.
KINDS = ("named", "nameless") if PERF else ("named",)

# A kernel may lack a call only if it is older than the call, or is built without its option.
SINCE = {"preadv2": (4, 6), "futex_time64": (5, 1), "nanosleep64": (5, 1), "ppoll_time64": (5, 1),
         "pselect6_time64": (5, 1), "io_uring_enter": (5, 1), "clone3": (5, 3),
         "epoll_pwait2": (5, 11), "futex_waitv": (5, 16)}
OPTIONS = {"semop": "SYSVIPC", "semtimedop": "SYSVIPC", "msgrcv": "SYSVIPC", "msgsnd": "SYSVIPC",
           "mq_timedreceive": "POSIX_MQUEUE", "mq_timedsend": "POSIX_MQUEUE",
           "io_getevents": "AIO", "io_uring_enter": "IO_URING", "timerfd": "TIMERFD",
           "signalfd": "SIGNALFD", "eventfd_read": "EVENTFD", "eventfd_write": "EVENTFD"}


@once
def recorded():
    return run("""
        uname -r >release
        mount-disk && chmod 777 /disk
        record named -e cs -- blocking
        record named-system -e cs -- blocking system
        record named-disk -e cs -- blocking disk
        """ + for_perf("""
        echo 1 >/proc/sys/kernel/perf_event_paranoid
        echo 2 >/proc/sys/kernel/kptr_restrict
        echo 16384 >/proc/sys/kernel/perf_event_mlock_kb
        as_user nameless armstack record -o nameless.data -e cs -- blocking
        as_user nameless-system armstack record -o nameless-system.data -e cs -- blocking system
        ulimit -r 1
        as_user nameless-disk armstack record -o nameless-disk.data -e cs -- blocking disk
        """))


def waits(name):
    succeeded(recorded(), name)
    assert lost(recorded(), name) == 0, messages(recorded(), name)
    assert ("kernel frames have no names" in messages(recorded(), name)) == ("nameless" in name)
    return stacks(recorded(), name)


def may_lack(call):
    version = tuple(map(int, recorded().text("release").split(".")[:2]))
    return version < SINCE.get(call, ()) or (call in OPTIONS
                                             and not guest.kernel_has(OPTIONS[call]))


def time_by_reason(found, *frames):
    times = collections.Counter()
    for stack, time in found:
        if set(frames) <= set(stack) and stack[-1] != "[runnable]":
            times[stack[-1]] += time
    return times


def check_calls(name, reasons):
    found, wrong = waits(name), {}
    outcomes = dict(map(str.split, recorded().text(f"{name}.out").splitlines()))
    assert outcomes.keys() == reasons.keys()
    for call, reason in reasons.items():
        if outcomes[call] == "absent" and may_lack(call):
            print(f"# this kernel has no {call}")
            continue
        times = time_by_reason([pair for pair in found if pair[0][0] == call], "in_call")
        # Those that are stopped have had another reason before that, or for a moment.
        share = 0.5 if "restart" in call or "stopped_" in call else 0.99
        if outcomes[call] != "blocked" or times[reason] < max(500 * MS, share * times.total()):
            wrong[call] = outcomes[call], dict(times)
    assert not wrong, (wrong, messages(recorded(), name))


def test_calls_with_kernel_names():
    check_calls("named", REASONS)


@perf_only
def test_calls_without_kernel_names():
    """The number of open() does not say what it waits for."""
    check_calls("nameless", {**REASONS, "fifo_open": "[other]"})


def test_system_waits_for_its_child():
    for name in (f"{kind}-system" for kind in KINDS):
        found = waits(name)
        assert time_by_reason(found, "in_system").keys() == {"[child]"}, found[:5]
        assert weight(found, "in_system", "clone", "[child]") > 0


def test_writing_to_the_disk_is_io():
    for name in (f"{kind}-disk" for kind in KINDS):
        for function in ("in_write", "in_fsync", "in_sync"):
            times = time_by_reason(waits(name), function)
            assert times["[io]"] > 0.9 * times.total(), (name, function, times)


tap.main()
