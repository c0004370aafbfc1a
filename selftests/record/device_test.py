#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What the recorder changes on a device is put back, and it never holds a CPU for long.

KILLS=100 makes it the long run.
"""

import collections
import json
import os
import random
import re

import guest
import kernel
import tap
from recordings import messages, once, report, run, stacks, status, succeeded, weight

KILLS = int(os.environ.get("KILLS", 20))
# A second CPU needs the host's clock, and matters only where the recorder turns TTWU_QUEUE off.
ICOUNT = not (kernel.has_option("SMP") and kernel.is_older_than(4, 3))

# "look NAME" notes the settings, the processes and the files, once the guards have had their time.
FUNCTIONS = """
    kptr=/proc/sys/kernel/kptr_restrict
    echo 2 >$kptr
    settings() {
        cat $kptr /sys/kernel/debug/sched_features /proc/sys/kernel/perf_event_paranoid
    } 2>/dev/null
    leftovers() {
        grep -lE 'armstac[k]|und[o]' /proc/[0-9]*/cmdline
    } 2>/dev/null
    look() {
        for i in $(seq 100); do [ "$(leftovers)" ] || break; sleep 0.05; done
        { settings; leftovers; } >$1.state
    }
    # A kernel that was slow to read its symbols would be caught with the setting lowered too.
    stall() {
        mkfifo $1/tmp/slow; mount -o bind $1/tmp/slow $1/proc/kallsyms
    }
    # "reach NAME TEST..." waits for the recorder that was started last, or says why it has ended.
    reach() {
        what=$1; shift
        until "$@"; do kill -0 $! || { cat $what.err; exit 1; }; sleep 0.02; done
    }
    start() {
        armstack record -a -F 100 -o $1.data 2>$1.err &
        reach $1 test -e $1.data
    }
    look before
    """


@once
def killed():
    """Half of the moments lie within the measured time that the recorder takes to start."""
    rng = random.Random(13)
    percents = [rng.randrange(1, 100) if number % 2 else rng.randrange(100, 300)
                for number in range(KILLS)]
    return run(FUNCTIONS + f"""
        now() {{ tr -d . </proc/uptime | sed 's/ .*//; s/^0*//'; }}
        began=$(now)
        for i in 1 2 3 4 5; do armstack record -a -d 0.001 -o /tmp/timed 2>/dev/null; done
        start=$((($(now) - began) * 2000))
        number=0
        for percent in {" ".join(map(str, percents))}; do
            number=$((number + 1))
            neighbour kill-after $((start * percent / 100)) \\
                armstack record -a -F 100 -o kill-$number.data 2>kill-$number.err || exit
            look kill-$number
        done
        """, icount=ICOUNT)


@once
def endings():
    """With the host's clock, a busy host cannot keep up with the default rate."""
    return run(FUNCTIONS + """
        record named -e cs -- scenes nap; look named
        step check armstack check --json; look check
        record refused -a -F 100 -- no-such-program; look refused
        for signal in INT QUIT SEGV KILL; do
            start $signal; settings >$signal.during; killall -$signal armstack
            [ $signal != QUIT ] || killall -USR1 armstack
            wait $!; look $signal
        done
        start first; first=$!; start second
        kill $first; wait $first; settings >second.during
        kill $!; wait $!; look second
        if [ -e /armstack.ko ]; then
            record module -e cs,sched:sched_process_exit -- sh -c 'insmod /armstack.ko; scenes nap'
            look module
        fi

        mkdir -p /bare/proc /bare/tmp; cp /usr/bin/armstack /bare; mount -t proc none /bare/proc
        stall /bare
        chroot /bare /armstack record -a -o /tmp/bare.data 2>bare.err &
        reach bare grep -qx 1 $kptr; kill -9 $!; wait $!; look bare; ls /bare/tmp >bare.files

        stall
        armstack record -a -o stalled.data 2>stalled.err &
        reach stalled grep -qx 1 $kptr; killall -9 armstack; wait $!; look stalled
        """, icount=ICOUNT)


@once
def overloaded():
    return run("""
        echo -1 >/proc/sys/kernel/sched_rt_runtime_us
        step flood armstack record -e page-faults -o /dev/null -- \\
            sh -c 'neighbour flood 1200 & neighbour work 1200; wait'
        record calm -- sh -c 'scenes burn 300; cut -d" " -f40,41 /proc/$PPID/stat /proc/$$/stat'
        """)


def assert_as_before(booted, name):
    assert booted.text("before.state").startswith("2\n")
    assert booted.text(f"{name}.state") == booted.text("before.state"), name


def test_sigkill_at_random_moments():
    seen = collections.Counter()
    for number in range(1, KILLS + 1):
        name = f"kill-{number}"
        assert_as_before(killed(), name)
        files = [path.name for path in killed().out.glob(f"{name}.data*")]
        assert files in ([], [f"{name}.data"]), files
        if files:
            assert "unfinished" in report(killed(), name)
        seen["recording" if files else "starting"] += 1
        seen["with TTWU_QUEUE off"] += "is off while" in messages(killed(), name)
    print(f"# killed {dict(seen)}")
    assert seen["recording"] and seen["starting"]


def test_every_ending_puts_the_settings_back():
    assert status(endings(), "refused") == 127
    for name in ("named", "check", "refused", "INT", "QUIT", "SEGV", "KILL"):
        assert_as_before(endings(), name)


def test_only_what_it_tells_of_is_changed_while_it_records():
    expected = endings().text("before.state")
    if "TTWU_QUEUE hides wakers" in messages(endings(), "KILL"):
        expected = expected.replace(" TTWU_QUEUE", " NO_TTWU_QUEUE")
    assert endings().text("KILL.during") == expected


def test_a_change_lasts_until_the_last_of_two_recorders_ends():
    assert endings().text("second.during") == endings().text("KILL.during")
    assert_as_before(endings(), "second")


def test_killall_misses_the_guards():
    assert_as_before(endings(), "stalled")
    assert not list(endings().out.glob("stalled.data*"))


def test_guards_need_no_shell():
    assert_as_before(endings(), "bare")
    assert endings().text("bare.files") == "slow\n"


def test_guards_are_not_recorded():
    threads = [stack[0] for stack, _ in stacks(endings(), "INT")]
    assert "kthreadd" in threads and not {"sh", "armstack"} & set(threads), set(threads)


def test_root_gets_kernel_names_under_kptr_restrict_2():
    succeeded(endings(), "named")
    assert "kptr_restrict" in messages(endings(), "named")
    assert weight(stacks(endings(), "named"), "nap_once", "hrtimer_nanosleep_[k]") > 0
    features = json.loads(endings().text("check.out"))["features"]
    assert [feature["ok"] for feature in features if feature["name"] == "kernel-symbols"] == [True]


def test_names_outlast_the_loading_of_a_module():
    guest.need_module()
    succeeded(endings(), "module")
    assert weight(stacks(endings(), "module"), "nap_once", "hrtimer_nanosleep_[k]") > 0
    assert_as_before(endings(), "module")


def test_overloaded_recorder_gives_way():
    """The guest's clock counts instructions, so these times are exact."""
    succeeded(overloaded(), "flood")
    longest, had = map(int, overloaded().text("flood.out").split())
    print(f"# the ordinary thread waited {longest} ms at most, and ran for {had} of 1200 ms")
    assert re.search(r"gave way to other threads \d+ times", messages(overloaded(), "flood"))
    assert longest < 300 and had > 60


def test_calm_recorder_stays_first_and_its_command_does_not():
    succeeded(overloaded(), "calm")
    assert overloaded().text("calm.out") == "1 1\n0 0\n"
    assert "gave way" not in messages(overloaded(), "calm")


tap.main()
