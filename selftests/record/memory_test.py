#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The recorder on a device with 64 MiB, beside a service that has taken most of them."""

import re
import shutil

import guest
import tap
from recordings import (MS, PROGRAMS, assert_near, messages, once, report, run, stacks, status,
                        succeeded, weight)

MIB = 1 << 20
SIGKILLED, SIGTERMED = 137, 143

# "beside NAME KIB COMMAND..." runs a step with that much free, and notes how the service ended.
FUNCTIONS = """
    # Since 5.0 the kernel raises its reserve by 4 MiB at moments that depend on where pages lie,
    # and may then kill whatever the recorder does. Only the last steps leave room for that.
    boost=/proc/sys/vm/watermark_boost_factor
    factor=$(cat $boost 2>/dev/null | tee boost)
    [ ! "$factor" ] || echo 0 >$boost
    mount-disk
    beside() {
        what=$1; left=$2; shift 2
        neighbour serve $left >$what.left & service=$!
        while [ ! -s $what.left ]; do kill -0 $service || exit; sleep 0.05; done
        step $what "$@"
        kill $service; wait $service; echo $? >$what.service
    }
    flood() {
        armstack record -e page-faults -o $1 -- \\
            sh -c "sleep $2; for i in \\$(seq 200); do scenes faults 50; done"
    }
    count_stream() {
        flood - 0 | wc -c
    }
    # With its file in memory, the recorder could end by itself before the kernel has to choose.
    squeeze() {
        armstack record -a -o /disk/squeezed.data -- \\
            sh -c 'cat /proc/self/oom_score_adj; exec sleep 60' & recorder=$!
        await /disk/squeezed.data; sleep 0.5
        # Or some kernels refuse the mapping, and have to kill nothing.
        echo 1 >/proc/sys/vm/overcommit_memory
        neighbour crowd-out $recorder; echo $? >squeezed.newcomer
        wait $recorder
    }
    shrink() {
        flood shrunk.data 2 & recorder=$!
        await shrunk.data
        neighbour serve 7168 & newcomer=$!
        wait $recorder; ended=$?
        kill $newcomer; wait $newcomer; echo $? >shrunk.newcomer
        return $ended
    }
    beside two 2048 armstack record -a -d 2 -o two.data
    """
LAST_STEPS = """
    [ ! "$factor" ] || echo $factor >$boost
    beside brief 10240 armstack record -o brief.data -- true
    beside ten 10240 armstack record -a -d 2 -o /disk/ten.data -- scenes burn 3000
    mv /disk/ten.data .
    """


def boot(script, icount):
    root = guest.scratch()
    (root / "kselftest/record").mkdir(parents=True)
    for name in ("neighbour", "scenes"):
        shutil.copy(PROGRAMS / name, root / "kselftest/record")
    return run(FUNCTIONS + script + LAST_STEPS, icount, overlay=root, memory=64)


@once
def one_cpu():
    return boot("""
        beside check 2048 armstack check
        beside large 10240 armstack record -a -d 2 -m 2048 -o large.data
        beside stream 10240 count_stream
        beside squeezed 10240 squeeze
        killall -q sleep; echo 0 >/proc/sys/vm/overcommit_memory
        mv /disk/squeezed.data .
        beside shrunk 24576 shrink
        beside flood 18432 flood flood.data 0
        beside tight 10240 flood tight.data 0
        rm tight.data
        """, icount=True)


@once
def all_cpus():
    return boot("", icount=False)


def said(run, name):
    """The step's messages, given that the service lived through it."""
    assert int(run.text(f"{name}.service")) == SIGTERMED, messages(run, name)
    return messages(run, name)


def size(pattern, text):
    number, unit = re.search(pattern.format(r"([\d.]+) ([KM])iB"), text).groups()
    return float(number) * (MIB if unit == "M" else 1024)


def test_10_mib_are_enough_and_the_choice_is_told():
    for booted in (one_cpu(), all_cpus()):
        succeeded(booted, "ten")
        print("".join(f"# {line}\n" for line in said(booted, "ten").splitlines()), end="")
        for text in (said(booted, "ten"), report(booted, "ten")):
            free = size("{} of memory is free", text)
            assert 7 * MIB < free < 10.5 * MIB
            assert size("the rings take {}", text) <= free / 4
            assert size("caches take {}", text) <= free / 16
        assert weight(stacks(booted, "ten"), "main", "serve", "[sleep]") > 0
    assert_near(weight(stacks(one_cpu(), "ten", "cpu-clock"), "main", "burn"), 1950 * MS)


def test_reserve_allows_for_what_the_kernel_may_hold_back():
    boosts = int(one_cpu().text("boost") or 0)
    for name, reserve in (("brief", 4.5 if boosts else 2), ("tight", 2)):
        text = said(one_cpu(), name)
        spare = size("{} of memory is free", text) - reserve * MIB
        assert abs(size("ends at {} at the latest", text) - spare / 2) < 0.1 * MIB, text


def test_2_mib_are_refused():
    for booted, name in ((one_cpu(), "two"), (all_cpus(), "two"), (one_cpu(), "check")):
        assert status(booted, name) == 1
        assert size("only {} of memory is free", said(booted, name)) < 2.5 * MIB
        assert not list(booted.out.glob("two.data*"))


def test_rings_that_do_not_fit_are_refused():
    assert status(one_cpu(), "large") == 1 and "Lower -m" in said(one_cpu(), "large")


def test_file_in_memory_ends_at_its_share():
    text = said(one_cpu(), "flood")
    limit = size("ends at {} at the latest", text)
    assert status(one_cpu(), "flood") == 1 and "ended early" in text
    assert "may take half" in text, text
    written = (one_cpu().out / "flood.data").stat().st_size
    assert 0.95 * limit < written < limit + MIB / 4 < 9 * MIB, (written, text)
    text = report(one_cpu(), "flood")
    assert "ended early" in text and "touch_pages" in text and "unfinished" not in text


def test_file_in_memory_ends_when_others_need_the_memory():
    assert status(one_cpu(), "shrunk") == 1 and "no more to spare" in said(one_cpu(), "shrunk")
    assert int(one_cpu().text("shrunk.newcomer")) == SIGTERMED
    assert "touch_pages" in report(one_cpu(), "shrunk")


def test_file_in_memory_ends_before_anything_is_killed():
    assert status(one_cpu(), "tight") == 1 and "ended early" in said(one_cpu(), "tight")


def test_stream_has_no_such_limit():
    assert "kept in memory" not in said(one_cpu(), "stream")
    assert int(one_cpu().text("stream.out")) > 10 * MIB


def test_recorder_is_killed_first_and_its_command_does_not_inherit_that():
    text = said(one_cpu(), "squeezed")
    assert status(one_cpu(), "squeezed") == SIGKILLED, text
    assert int(one_cpu().text("squeezed.newcomer")) == 0
    assert int(one_cpu().text("squeezed.out")) == 0
    assert weight(stacks(one_cpu(), "squeezed"), "neighbour") > 0


tap.main()
