#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Programs behave as they would unsampled, on glibc and musl, and what is missed is told."""

import functools

import guest
import tap
from recordings import HERE, NOTICE, folded, lost, of_kind, timer_period, weight

MS = 1_000_000
PROGRAMS = ("habits", "habits-musl")
AS_USER = "small_stack blocked blocked_with_handler own_action many_threads no_files sleeps".split()
AS_ROOT = "close_and_drop drop_and_close drop_and_exec change_root".split()
AS_ROOT += ["strict_seccomp"] * guest.kernel_has("SECCOMP")

# Their output goes through a pipe, since one of them may write no file.
SCRIPT = f"""
cd /out
cat >/tmp/both <<'END'
name=$1; shift
({HERE}/"$@"; echo "status $?") 2>&1 | cat >$name.plain
(LD_PRELOAD=/usr/lib/libarmstack.so ARMSTACK_OUTPUT=$name.data {HERE}/"$@"; echo "status $?") \\
    2>$name.err | cat >$name.sampled
END
for program in {" ".join(PROGRAMS)}; do
    for habit in {" ".join(AS_USER)}; do
        su user -c "sh /tmp/both $program.$habit $program $habit"
    done
    for habit in {" ".join(AS_ROOT)}; do sh /tmp/both $program.$habit $program $habit; done
    ARMSTACK_EVENT=page-faults sh /tmp/both $program.faults $program blocked
    ARMSTACK_PERIOD=10000 sh /tmp/both $program.deep $program deep
    ARMSTACK_OUTPUT=$program.late.data {HERE}/$program late
    {HERE}/$program late_by_call && mv perf.data $program.late_by_call.data
done
"""


@functools.cache
def boot():
    return guest.run(SCRIPT, icount=True)


def recordings(habit):
    """Of each C library, once it is clear that the program has behaved alike."""
    for program in PROGRAMS:
        name = f"{program}.{habit}"
        if not habit.startswith("late"):
            plain = boot().text(f"{name}.plain")
            assert plain.endswith("status 0\n") and boot().text(f"{name}.sampled") == plain, (
                name, plain, boot().text(f"{name}.sampled"))
        yield boot().out / f"{name}.data"


def notices(path):
    return b" ".join(body.split(b"\0")[0] for body in of_kind(path, NOTICE)).decode()


def assert_sampled(path, *frames):
    stacks = folded(path)
    whole = weight(stacks, *frames, ";after;") - weight(stacks, "[incomplete]", ";after;")
    assert whole > 60 * MS, (path.name, stacks)


def test_small_signal_stack():
    for path in recordings("small_stack"):
        assert_sampled(path, ";small_stack;", ";work_in_handler;")


def test_blocked_signals_are_the_programs_own():
    for path in recordings("blocked"):
        assert_sampled(path)
        assert weight(folded(path), ";before;") > 90 * MS or "timer" in notices(path)
    for path in recordings("blocked_with_handler"):
        assert_sampled(path)
        blocked = weight(folded(path), ";before;") + lost(path) * (timer_period(path) or MS)
        assert abs(blocked / weight(folded(path), ";after;") - 1.5) < 0.15, (blocked, folded(path))
        assert "blocked the sampling signal" in notices(path), notices(path)
    assert len(list(recordings("faults"))) == len(PROGRAMS)


def test_own_action_vfork_and_a_thread_born_blocked():
    for path in recordings("own_action"):
        assert_sampled(path, ";work_blocked;")


def test_threads_leave_the_program_its_descriptors():
    for path in recordings("many_threads"):
        assert_sampled(path, ";work_later;")


def test_sampling_goes_on_as_another_user_or_under_another_root():
    for habit in ("close_and_drop", "drop_and_exec", "change_root"):
        for path in recordings(habit):
            assert_sampled(path)
            assert "changed its user or its root" in notices(path)


def test_file_that_is_out_of_reach_says_so():
    for habit in ("drop_and_close", "no_files"):
        for path in recordings(habit):
            assert weight(folded(path), ";before;") and "samples are missing" in notices(path)


def test_seccomp_ends_sampling_and_not_the_program():
    if not guest.kernel_has("SECCOMP"):
        raise tap.Skip("the kernel lacks CONFIG_SECCOMP")
    for path in recordings("strict_seccomp"):
        assert weight(folded(path), ";before;") and "seccomp" in notices(path)


def test_sleeps_are_never_interrupted():
    for path in recordings("sleeps"):
        assert_sampled(path)


def test_period_that_would_starve_the_thread_is_lengthened():
    for path in recordings("deep"):
        assert any(words in notices(path) for words in ("was lengthened", "timer", "tick rate"))
        assert_sampled(path, ";main;deep;")


def test_library_that_is_loaded_late_samples_the_threads_that_run():
    for path in recordings("late"):
        assert_sampled(path, ";was_there_first;")
    for path in recordings("late_by_call"):
        assert_sampled(path, ";was_there_first;")
        assert not weight(folded(path), ";work_blocked;")


tap.main()
