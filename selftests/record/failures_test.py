#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What check says, and what the recorder does when it is refused, stopped or starved."""

import json
import subprocess

import guest
import tap
from recordings import (ARMSTACK, MS, PROGRAMS, assert_near, messages, once, report, run, stacks,
                        status, succeeded, weight)

# name: arguments, exit status, what the message must name
REFUSALS = {
    "nothing": ("", 2, "say what to record"),
    "event": ("-e cpu-clok -- true", 2, "'cpu-clok' is not an event"),
    "modifier": ("-e cycles:u -- true", 2, "no modifiers"),
    "tracepoint": ("-e no:such -- true", 1, "cannot record no:such"),
    "module": ("-e cow -- true", 1, "cannot record armstack:cow"),
    "rate": ("-F 1k -- true", 2, "-F takes a whole number"),
    "rates": ("-F 10 -c 10 -- true", 2, "-F and -c"),
    "period": ("-c 5 -- true", 2, "nanoseconds"),
    "min-wait": ("--min-wait 5ms -a", 2, "--min-wait takes a number of milliseconds"),
    "duration": ("-d 1,5 -a", 2, "-d takes a number of seconds"),
    "stack": ("-s 70000 -- true", 2, "65528"),
    "pages": ("-m 100 -- true", 2, "power of two"),
    "targets": ("-a -p 1", 2, "-p and -a"),
    "pid": ("-p 32000", 1, "process 32000: No such process"),
    "command": ("-- no-such-program", 127, "cannot run 'no-such-program'"),
    "folder": ("-o /no/such/file -- touch /out/ran", 1, "cannot write /no/such/file"),
}


@once
def boot():
    refusals = "\n".join(f"step refuse-{name} armstack record -o kept/perf.data {arguments}"
                         for name, (arguments, _, _) in REFUSALS.items())
    return run(f"""
        step check armstack check --json
        mkdir kept; echo earlier >kept/perf.data
        {refusals}
        armstack record -o /dev/null -- scenes burn 600 2>/dev/ttyAMA1
        record status -- sh -c 'exit 7'
        armstack record -o - -- sh -c 'echo noise; scenes nap' 2>stream.err | cat >stream.data

        for signal in INT KILL; do
            armstack record -o $signal.data -- scenes blocked 2>$signal.err &
            await $signal.data; sleep 2; kill -$signal $!; wait $!; echo $? >$signal.status
        done
        killall -9 ticking scenes

        mkdir /tmp/small; mount -t tmpfs -o size=128k none /tmp/small
        echo earlier >/tmp/small/perf.data; echo older >/tmp/small/perf.data.old
        step full armstack record -o /tmp/small/perf.data -- scenes burn 5000
        cp /tmp/small/perf.data full.data; cat /tmp/small/perf.data.old* >full.earlier
        mkdir twice; for i in 1 2 3; do armstack record -o twice/x -- true 2>/dev/null; done

        echo 1 >/proc/sys/kernel/perf_event_paranoid
        as_user other armstack record -o other.data -p 1
        as_user all armstack record -o all.data -a
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        as_user user-check armstack check
        as_user switches armstack record -o switches.data -e context-switches -- true
        as_user limited armstack record -o limited.data -- "sh -c 'scenes burn 100; scenes nap'"

        mkdir -p /bare/proc /bare/odd; cp /usr/bin/armstack /kselftest/record/waits-static /bare
        mount -t proc none /bare/proc; mount -t debugfs none /bare/odd
        step bare chroot /bare /armstack record -- /waits-static mutex
        chroot /bare /armstack report >bare.report
        """)


def test_check_finds_the_main_job_possible():
    answer = json.loads(boot().text("check.out"))
    features = {feature["name"]: feature for feature in answer["features"]}
    assert answer["ready"] and status(boot(), "check") == 0, answer
    for name in ("user-pc", "preempt-flag", "kernel-symbols", "timers", "system-wide"):
        assert features[name]["ok"] and features[name]["fix"] is None, features[name]
    assert features["wakers"]["ok"] == guest.kernel_has("EVENT_TRACING")
    assert not features["cow"]["ok"]
    has_module = (guest.ROOT / "armstack.ko").exists()
    assert ("insmod" if has_module else "CONFIG_") in features["cow"]["fix"]


def test_check_names_the_sysctl():
    assert status(boot(), "user-check") == 1
    assert "kernel.perf_event_paranoid=1" in boot().text("user-check.out")


def test_refusals_name_their_cause():
    for name, (_, expected, words) in REFUSALS.items():
        said = messages(boot(), f"refuse-{name}")
        assert status(boot(), f"refuse-{name}") == expected and words in said, (name, said)


def test_refusals_leave_no_trace():
    assert [path.name for path in (boot().out / "kept").iterdir()] == ["perf.data"]
    assert boot().text("kept/perf.data") == "earlier\n"
    assert not (boot().out / "ran").exists()


def test_denials_name_their_cause():
    for name, words in (("other", "another user"), ("all", "perf_event_paranoid=0"),
                        ("switches", "perf_event_paranoid=1")):
        assert status(boot(), name) == 1 and words in messages(boot(), name), messages(boot(), name)


def test_unprivileged_user_gets_what_is_allowed():
    succeeded(boot(), "limited")
    assert "waits have no stacks" in messages(boot(), "limited")
    assert "waits have no stacks" in report(boot(), "limited")
    assert_near(weight(stacks(boot(), "limited", "cpu-clock"), "main", "burn"), 100 * MS)
    assert_near(weight(stacks(boot(), "limited"), "scenes", "[incomplete]"), 300 * MS)


def test_exit_status_is_the_commands():
    assert status(boot(), "status") == 7


def test_progress_shows_on_a_terminal_only():
    assert "recording: " in boot().stdout and "recording: " not in messages(boot(), "INT")


def test_coarse_timers_are_told_of_and_keep_the_weights():
    coarse = run("""
        step check armstack check
        record burn -e cpu-clock -- scenes burn 1000
        step library env LD_PRELOAD=libarmstack.so ARMSTACK_OUTPUT=library.data \\
            ARMSTACK_INCLUDE_KERNEL=1 scenes burn 1000
        """, bootargs="highres=off")
    assert "CONFIG_HIGH_RES_TIMERS" in coarse.text("check.out")
    for name in ("burn", "library"):
        assert "the tick rate" in messages(coarse, name)
        assert_near(weight(stacks(coarse, name, "cpu-clock"), "scenes"), 1000 * MS)


def test_stream():
    assert "noise" in messages(boot(), "stream")
    assert_near(weight(stacks(boot(), "stream"), "main", "nap_once"), 300 * MS)
    with open(boot().out / "stream.data") as stream:
        theirs = subprocess.run(["perf", "script", "-i", "-"], stdin=stream, text=True,
                                capture_output=True, check=True).stdout
    assert "context-switches" in theirs


def test_ctrl_c_finishes_the_file():
    succeeded(boot(), "INT")
    assert_near(weight(stacks(boot(), "INT"), "block_for_ever"), 2000 * MS)


def test_killed_recorder_leaves_all_but_the_last_second():
    assert status(boot(), "KILL") == 137
    for function in ("block_for_ever", "tick_for_ever"):
        assert 1500 * MS < weight(stacks(boot(), "KILL"), function) < 2100 * MS


def test_full_disk_keeps_what_was_written_and_what_was_there():
    assert status(boot(), "full") == 1 and "No space left" in messages(boot(), "full")
    assert weight(stacks(boot(), "full", "cpu-clock"), "main", "burn") > 500 * MS
    assert boot().text("full.earlier") == "older\nearlier\n"


def test_one_earlier_recording_is_kept():
    assert sorted(path.name for path in (boot().out / "twice").iterdir()) == ["x", "x.old"]


def test_needs_nothing_but_proc():
    succeeded(boot(), "bare")
    assert "in_mutex" in boot().text("bare.report")
    assert ("no wakers" in messages(boot(), "bare")) != guest.kernel_has("EVENT_TRACING")


def test_one_small_static_file():
    for path in (guest.ROOT / "usr/bin/armstack", PROGRAMS / "armstack-armel"):
        assert path.stat().st_size <= 1_500_000
    about = subprocess.run(["readelf", "-lA", PROGRAMS / "armstack-armel"], text=True,
                           capture_output=True, check=True).stdout
    assert "INTERP" not in about and "Tag_CPU_arch: v5T" in about and "Tag_FP_arch" not in about


def test_host_build_says_where_to_record():
    done = subprocess.run([ARMSTACK, "record", "-a"], capture_output=True, text=True)
    assert done.returncode == 1 and "runs on the ARM device" in done.stderr


tap.main()
