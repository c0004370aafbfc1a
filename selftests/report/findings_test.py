#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The summary, idle waits, the lists of locks, files and wake-ups, and callers and callees."""

import json
import re

import tap
from recording import MS, Recording
from scenes import HOSTILE, STORE, UI, freeze, hostile, run, text, work

STILL_WAITING, THROUGHOUT = 2, 3


def findings(scene, *options):
    return json.loads(text(scene, "--format", "json", *options))


def crowd():
    scene = freeze()
    for tid in range(100, 400):
        scene.comm((10, tid), "pool")
        scene.wait((10, tid), 0, 500, ["run", "pthread_cond_wait"], "lock", flags=THROUGHOUT)
    return scene


def threads(*names):
    scene = Recording()
    for tid, name in enumerate(names, 1):
        scene.comm((1, tid), name)
    return scene


def test_summary_comes_first_and_follows_the_chain():
    for scene in (freeze(), crowd()):
        lines = text(scene).splitlines()[:15]
        assert [line for line in lines if line.startswith("Stall")] == [
            "Stall: at 0.100 s, ui (10) waited 300.0 ms in load for a lock, woken by store (11), "
            "which waited 280.0 ms in save (fsync) for I/O, until an interrupt."], lines
        assert "CPU: 51.0 ms in all: 100% in draw." in lines
        assert any(line.startswith("Limits: 1 of ") for line in lines)


def test_json_says_the_same():
    found = findings(freeze())
    assert all(line in text(freeze()).splitlines() for line in found["summary"])
    stall, = found["stalls"]
    assert (stall["thread"]["tid"], stall["duration_ns"], stall["function"]) == (
        10, 300 * MS, "load")
    assert stall["root"]["name"] == "store" and stall["chain"][0]["call"] == "fsync"
    assert found["cpu"]["functions"] == [{"name": "draw", "time_ns": 51 * MS}]


def test_idle_waits_lead_no_list_unless_asked():
    def leaders(*options):
        report = text(crowd(), "-e", "cs", *options)
        return [report.split(f"{title} ==\n\n")[1].splitlines()[0]
                for title in ("by stack", "Longest waits")]

    assert not any("pool" in line for line in leaders())
    assert all("pool" in line and "idle" in line for line in leaders("--idle"))


def test_wait_inside_an_event_loop_is_not_idle():
    scene = threads("ui")
    for time in range(0, 500, 100):
        scene.wait(1, time, time + 90, ["main", "loop", "poll"], "poll")
    scene.wait(1, 500, 550, ["main", "loop", "on_click", "fetch", "poll"], "poll")
    assert [(stall["function"], stall["duration_ns"]) for stall in findings(scene)["stalls"]] == [
        ("fetch", 50 * MS)]


def test_names_tell_a_mutex_from_a_condition_and_a_join():
    scene = threads("a", "b", "c")
    for tid, (call, recorded) in enumerate([("pthread_mutex_lock", "condition"),
                                            ("pthread_cond_wait", "mutex"),
                                            ("pthread_join", "condition")], 1):
        scene.wait((1, tid), 0, 100 * tid, ["main", call], "lock", awaits=recorded, on=0x100 * tid)
    assert [(stall["awaits"], stall["idle"]) for stall in findings(scene, "--idle")["stalls"]] == [
        ("join", True), ("condition", True), ("mutex", False)]
    assert [lock["name"] for lock in findings(scene)["locks"]] == ["0x100"]


def test_locks_files_and_wakeups():
    scene = threads("ui", "audio", "store")
    for time in range(0, 1000, 100):
        scene.waker((1, 2), (1, 3), time + 19, ["save"])
        scene.wait((1, 2), time, time + 20, ["mix"], "lock", awaits="mutex", on=0x40, nice=(-10, 5))
    scene.wait((1, 1), 0, 30, ["draw"], "lock", awaits="mutex", on=0x40)
    scene.wait((1, 1), 100, 400, ["draw"], "io", awaits="file", on="/data/a b")
    scene.span((1, 1), 400, 1000)
    report = text(scene)
    assert re.search(r"230.0 ms +11x  0x40  \(mutex in ui \(1\)\)\n"
                     r" +waited for by audio \(2\) in mix, 200.0 ms\n"
                     r" +waited for by ui \(1\) in draw, 30.0 ms\n"
                     r" +released by store \(3\) in save, 200.0 ms\n", report), report
    assert re.search(r"300.0 ms +1x  /data/a b\n", report)
    assert re.search(r"second ==\n +10.0/s +10x  audio \(2\): 10 from store \(3\)\n", report)
    assert "Priority inversion: audio (2), at nice -10, waited 20.0 ms in mix on mutex 0x40, " \
           "held by store (3), at nice 5." in report


def stuck(*holders):
    scene = threads(*"abcd"[:len(holders)])
    for tid, holder in enumerate(holders, 1):
        scene.wait((1, tid), 0, 900, ["take"], "lock", awaits="mutex", holder=holder, on=tid,
                   flags=STILL_WAITING)
    return [(each["certain"], [wait["thread"]["name"] for wait in each["waits"]])
            for each in findings(scene)["deadlocks"]]


def test_only_a_cycle_is_a_deadlock():
    assert stuck(2, 3, 4, 2) == [(True, ["b", "c", "d"])]
    assert stuck(1) == [(True, ["a"])]
    assert stuck(2, 3, 0) == []
    assert stuck(0, 0) == [(False, ["a", "b"])]


def test_report_opens_on_the_trigger():
    scene = freeze()
    scene.trigger(STORE, 290, 200)
    assert text(scene).splitlines()[4].startswith("Trigger: at 0.090 s, store (11) waited 290.0 ms")
    assert findings(scene, "--tid", str(UI[1]))["summary"][0].startswith("Stall: ")


def test_names_stay_text():
    assert {file["name"] for file in findings(hostile())["files"]} == set(HOSTILE.values())


def test_callers_and_callees():
    scene = work({"draw;text": 30, "draw;text;glyph": 20, "menu;text;text;glyph": 10, "other": 40})
    report = text(scene, "--callers", "text")
    assert "total 60.0 ms (60.0% of all), self 30.0 ms (30.0%)" in report
    callers, callees = report.split("callee\n")
    assert re.search(r"50.0 ms +30.0 ms  draw", callers) and re.search(r"10.0 ms +-  menu", callers)
    assert re.search(r"30.0 ms +30.0 ms  glyph", callees)
    assert "did you mean 'glyph'" in run(scene, "--callers", "glyp", status=1).stderr


tap.main()
