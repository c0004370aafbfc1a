#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""record --last and --when-wait."""

import re

import tap
from recordings import (MS, assert_near, assert_slept, findings, messages, need_wakers, once,
                        report, root_with, run, stacks, status, succeeded, weight)

# "fly NAME OPTIONS..." returns once the recorder, which is $!, is under way.
FLY = """
mkfifo /tmp/ready
fly() {
    name=$1; shift
    armstack record -o $name.data --ready-fd 3 "$@" 3>/tmp/ready 2>$name.err &
    read ready </tmp/ready
}
land() {
    wait $!
    echo $? >$name.status
}
"""


@once
def ten_minutes():
    return run(FLY + """
        fly stall --last 5 --when-wait ui:500 -- freezes stall 600 400
        sleep 60; freezes measure $! >early
        sleep 330; ls >before
        sleep 200; freezes measure $! >late
        land
        """, overlay=root_with("freezes"))


@once
def short():
    return run(FLY + """
        record deadlock --when-wait 300 -d 8 -- freezes deadlock
        record idle --when-wait ui:1000 --idle -- freezes stall 6 99
        record other --when-wait holder:500 --when-wait ui:900 -- freezes stall 7 3
        record packed -z --last 1 --when-wait main:500 -- freezes stall 7 3

        freezes busy & busy=$!
        echo kept >asked.data.1
        fly asked --last 1 --max-files 2 -p $busy
        for time in 1 2 3; do sleep 3; kill -USR2 $!; done
        sleep 1; kill $!; land
        record small --last 60 --max-size 1 -F 10000 -d 20 -p $busy
        kill $busy
        record stream --last 1 -o - -- true
        """, overlay=root_with("freezes"))


def files(done, name):
    return sorted(path.name for path in done.out.glob(f"{name}.data*"))


def numbered(done, name, number=1):
    """The name by which report() reads that file."""
    link = done.out / f"{name}-{number}.data"
    if not link.exists():
        link.symlink_to(f"{name}.data.{number}")
    return f"{name}-{number}"


def test_one_stall_in_ten_minutes_gives_one_file():
    done = ten_minutes()
    succeeded(done, "stall")
    assert files(done, "stall") == ["stall.data", "stall.data.1"]
    assert "stall.data" not in done.text("before")
    found = findings(done, numbered(done, "stall"))
    stall = found["stalls"][0]
    assert stall["trigger"] and found["summary"][0].startswith("Trigger: "), found["summary"]
    assert (stall["thread"]["name"], stall["function"], stall["object"]) == (
        "ui", "take", "first_lock")
    assert_slept(stall["duration_ns"], 700)
    assert_near(stall["start_ns"], 5000 * MS, 0.001)
    assert not stall["still_waiting"] and not found["limits"]["lost"]


def test_file_has_the_waker_and_the_seconds_before():
    need_wakers()
    done = ten_minutes()
    name = numbered(done, "stall")
    assert findings(done, name)["stalls"][0]["because_of"]["name"] == "holder"
    before = report(done, name, "--time", "0,4.8", "--format", "folded", "-e", "cs")
    assert_near(sum(int(line.split()[-1]) for line in before.splitlines()), 4800 * MS, 0.01)
    assert all(re.match(r"ui;_start;.*;main;", line) for line in before.splitlines()), before


def test_memory_is_flat():
    early, late = (int(ten_minutes().text(name).split()[1]) for name in ("early", "late"))
    # By then it has saved a file, and so has run code that it had not run before.
    assert late <= early + 64, (early, late)


def test_last_file_holds_the_last_seconds():
    found = findings(ten_minutes(), "stall")
    assert_near(found["to_ns"], 5000 * MS, 0.01)
    assert not any(stall["trigger"] for stall in found["stalls"])


def test_deadlock_gives_one_file():
    done = short()
    assert files(done, "deadlock") == ["deadlock.data", "deadlock.data.1"]
    for name in (numbered(done, "deadlock"), "deadlock"):
        deadlock, = findings(done, name)["deadlocks"]
        assert deadlock["certain"], deadlock
        assert {(wait["thread"]["name"], wait["object"], wait["because_of"]["name"])
                for wait in deadlock["waits"]} == {("ui", "second_lock", "store"),
                                                   ("store", "first_lock", "ui")}


def test_idle_wait_fires_only_if_asked():
    done = short()
    assert files(done, "idle") == ["idle.data", "idle.data.1"]
    stall = findings(done, numbered(done, "idle"))["stalls"][0]
    assert stall["trigger"] and stall["idle"] and stall["reason"] == "poll"
    assert files(done, "other") == ["other.data"]


def test_compressed_file_of_the_main_thread():
    done = short()
    stall = findings(done, numbered(done, "packed"))["stalls"][0]
    assert stall["trigger"] and stall["object"] == "first_lock"
    assert_near(stall["start_ns"], 1000 * MS, 0.001)


def test_signal_saves_up_to_the_limit_and_replaces_nothing():
    done = short()
    succeeded(done, "asked")
    assert files(done, "asked") == ["asked.data", "asked.data.1", "asked.data.2", "asked.data.3"]
    assert done.text("asked.data.1") == "kept\n" and "--max-files is 2" in messages(done, "asked")
    for number in (2, 3):
        waits = stacks(done, numbered(done, "asked", number))
        assert weight(waits, "left hand", "stay_on_cpu") > 300 * MS
        # The main thread has been in this wait since before the recorder began.
        assert_near(weight(waits, "freezes"), 1000 * MS, 0.01)


def test_size_limit_holds_and_is_told():
    done = short()
    succeeded(done, "small")
    assert 500_000 < (done.out / "small.data").stat().st_size <= 1 << 20
    assert "hold less than --last asks for" in " ".join(findings(done, "small")["limits"]["notes"])


def test_stream_is_refused():
    assert status(short(), "stream") == 2 and "regular file" in messages(short(), "stream")


tap.main()
