#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What the report finds in real recordings: locks, files, idle threads and the demo's stall."""

import re

import tap
from recordings import (assert_near, findings, need_wakers, once, report, root_with, run, succeeded)


@once
def known():
    return run("record known -- freezes known", overlay=root_with("freezes"))


def measured():
    succeeded(known(), "known")
    printed = re.findall(r"(.*) (\d+)\n", known().text("known.out"))
    return {name: int(time) for name, time in printed}


def test_three_locks_and_two_files_have_their_times():
    found, times = findings(known(), "known"), measured()
    assert [lock["name"] for lock in found["locks"] if lock["awaits"] == "mutex"] == [
        "first_lock", "second_lock", "cache+0x4"]
    assert [file["name"] for file in found["files"]] == ["/tmp/data base", "/tmp/commands"]
    for each in found["locks"] + found["files"]:
        assert_near(each["time_ns"], times[each["name"]])
        assert [party["thread"]["name"] for party in each["waiters"]] == ["freezes"]


def test_who_released_and_the_inversion():
    need_wakers()
    found = findings(known(), "known")
    for lock in found["locks"]:
        assert [(party["thread"]["name"], party["function"]) for party in lock["releasers"]] == [
            ("holder", "hold")]
    assert [lock["name"] for lock in found["locks"] if lock["inversion"]] == ["second_lock"]
    assert any(re.match(r"Priority inversion: freezes .* nice 0.* holder .* nice 10", line)
               for line in found["summary"]), found["summary"]


def test_condition_and_join_are_idle():
    text = report(known(), "known", "--top", "100")
    assert re.search(r"\[lock\]  pool .*; on condition never(\+0x\w+)?; idle\n", text), text
    assert not re.search(r"\[lock\]  .*; on mutex .*; idle", text)


@once
def demo():
    return run("""
        mount-disk
        last=$(($(nproc) - 1))
        record alone -- taskset -c $last freeze
        freezes idle 300 &
        sleep 2
        record crowd -a -- taskset -c $last freeze
        """, icount=False, overlay=root_with("freeze", "freezes"))


def test_demo_is_told_in_the_first_lines():
    need_wakers()
    for name in ("alone", "crowd"):
        succeeded(demo(), name)
        first = "\n".join(report(demo(), name).splitlines()[:15])
        assert re.search(
            r"Stall: .* ui \(\d+\) waited .* in current_theme .*on mutex settings_lock, held by "
            r"saver \(\d+\), which waited .* in write_settings_file \(fsync\) on /disk/settings",
            first), first
        assert "pool" not in first


def test_idle_crowd_is_one_line_unless_asked_for():
    assert re.search(r"and 3\d\d threads that were idle throughout", report(demo(), "crowd"))
    assert len(re.findall(r"  pool: ", report(demo(), "crowd", "--idle"))) == 300


tap.main()
