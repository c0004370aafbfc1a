#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What the text and folded reports say of recordings whose every number is known."""

import random
import re

import tap
from recording import LABEL, MS, Recording
from scenes import HOSTILE, SCHEDULE, folded, freeze, hostile, memory, run, text


def test_folded_is_wall_time_with_reasons():
    assert folded(freeze()) == {
        "ui;main;draw": 50 * MS,
        "ui;[incomplete];draw": MS,
        "ui;main;load;schedule_[k];[lock]": 290 * MS,
        "ui;main;load;schedule_[k];[runnable]": 10 * MS,
        "ui;main;idle;[poll]": 50 * MS,
        "store;save;fsync;schedule_[k];[io]": 290 * MS,
    }


def test_folded_never_adds_different_units():
    done = run(memory(), "--format", "folded")
    assert done.stdout == b"app;main;poke 9\napp;main;trace 1\n"
    assert "page-faults is left out" in done.stderr
    assert "units differ" in run(memory(), "--format", "folded", "-e", "cow,faults",
                                 status=1).stderr


def test_stream_and_standard_input_read_as_a_file():
    for stream in (False, True):
        done = run("-", input=freeze().bytes(stream=stream))
        assert (done.stdout.decode(), done.stderr) == (text(freeze()), "")


def test_order_of_records_does_not_matter():
    def timed(record):
        return record[0] == 9 or record[8:10] in (b"\4\0", b"\5\0") and record[10:12] == b"sa"

    for seed in range(5):
        scene = freeze()
        moved = [record for record in scene.records if timed(record)]
        random.Random(seed).shuffle(moved)
        scene.records = [record for record in scene.records if not timed(record)] + moved
        assert text(scene.bytes(stream=True)) == text(freeze())


def test_thread_times_add_up_to_the_lifetime():
    report = text(freeze())
    assert re.search(r"10 +10 +500.0 +150.0 +10.0 +340.0  ui: lock 290.0, poll 50.0\n", report)
    assert re.search(r"10 +11 +390.0 +98.0 +2.0 +290.0  store: io 290.0\n", report)


def test_running_time_comes_from_samples_without_spans():
    scene = Recording("cpu-clock")
    scene.comm(1, "app")
    for time in (2, 4, 20):
        scene.cpu(1, time, ["main"])
    assert re.search(r"20.0 +3.0 +- +-  app\n", text(scene))


def test_wait_is_traced_to_what_its_waker_was_blocked_on():
    report = text(freeze(), "--tid", "ui", "--top", "1")
    assert report.split("== Longest waits ==\n\n")[1].split("\n\n")[0] == """\
300.0 ms  [lock]  ui (10), from 0.100 s; runnable for the last 10.0 ms
        kernel: schedule
        load  (label)
        main  (label)
    woken by store (11)
        unlock  (label)
        save  (label)
    meanwhile store (11): running 10.0 ms, io 280.0 ms
    store (11) was blocked on [io] for 280.0 ms, in 1 wait at
        kernel: schedule
        fsync  (label)
        save  (label)
      woken by an interrupt
          kernel: schedule"""


def test_waker_of_an_earlier_wait_is_not_reused():
    scene = Recording()
    scene.comm(1, "app")
    scene.waker(1, 2, 5, ["signal"])
    scene.wait(1, 10, 20, ["main"], "sleep")
    assert "woken" not in text(scene)


def test_filters_choose_processes_threads_and_time():
    store = {"store;save;fsync;schedule_[k];[io]": 290 * MS}
    assert folded(freeze(), "-t", "11") == folded(freeze(), "-t", "store") == store
    assert folded(freeze(), "-p", "10") == folded(freeze(), "-p", "ui") == folded(freeze())
    assert folded(freeze(), "--time", "0.385,0.395") == {
        "ui;main;load;schedule_[k];[lock]": 5 * MS, "ui;main;load;schedule_[k];[runnable]": 5 * MS}
    assert folded(freeze(), "--time", ",0.01") == {"ui;main;draw": 10 * MS}
    assert re.search(r" 100.0 +50.0 +0.0 +50.0  ui:", text(freeze(), "--time", "0.4,"))


def test_fork_exec_and_reused_pids():
    scene = Recording()
    scene.comm(1, "parent")
    scene.map(1, 0x1000, 0x1000, "/nowhere/a")
    scene.fork(2, 1, 1)
    scene.map(1, 0x1000, 0x1000, "/nowhere/b", time=2)
    scene.cpu(1, 3, [0x1010])
    scene.cpu(2, 3, [0x1010])
    scene.comm(2, "child", 4, is_exec=True)
    scene.cpu(2, 5, [0x1010])
    scene.exit(2, 6)
    scene.fork(2, 1, 7)
    scene.cpu(2, 8, [0x1020])
    assert set(folded(scene)) == {"parent;b+0x10", "parent;a+0x10", "child;[unknown]",
                                  "parent;b+0x20"}
    assert len(re.findall(r"^ +2 +2 ", text(scene), re.M)) == 2


def test_labels_belong_to_a_process_and_can_be_redefined():
    scene = Recording()
    for time, (pid, name) in enumerate([(1, "one"), (2, "two"), (1, "three")]):
        scene.comm(pid, f"p{pid}")
        scene.cpu(pid, 9 - time, [scene.label(pid, 0, name)])
    scene.cpu(2, 1, [LABEL + 5])
    assert set(folded(scene)) == {"p1;one", "p2;two", "p1;three", "p2;[label 5]"}


def test_kernel_frames():
    scene = Recording()
    scene.comm(2, "kthread")
    scene.kernel_symbol(SCHEDULE, "probe\t[wifi]", time=9)
    scene.kernel_symbol(0xbf000000, "armstack_detour", time=9)
    scene.kernel_symbol(0xbf000100, "armstack_return_hook", time=9)
    scene.cpu(2, 1, [], kernel=[0xc0ffee00, 0xbf000004, 0xbf000104, SCHEDULE + 4])
    scene.cpu(2, 2, [0xffff0fc4])
    assert set(folded(scene)) == {"kthread;0xc0ffee00_[k];probe_[k]", "kthread;__kuser_cmpxchg"}


def test_pages_copied_by_stack_and_mapping():
    assert folded(memory(), "-e", "cow", "--split", "mapping") == {
        "app;main;poke;[heap]": 3, "app;main;poke;[libx.so data]": 1,
        "app;main;poke;[libx.so bss]": 1, "app;main;poke;[anon]": 1, "app;main;poke;[/data/db]": 1,
        "app;main;poke;[stack]": 1, "app;main;poke;[unmapped]": 1,
        "app;main;trace;[another process]": 1}
    report = text(memory(), "-e", "cow")
    assert "30.0% 3 pages, 12 KiB  [heap]" in report and "90.0%  9 pages, 36 KiB  app" in report
    assert folded(memory(), "-e", "page-faults", "--split", "mapping") == {
        "app;main;touch;[heap]": 5}


def test_faults_by_count_and_by_time():
    assert folded(memory(), "-e", "faults") == {"app;main;touch": 4}
    assert folded(memory(), "-e", "faults", "--weight", "time") == {
        "app;main;touch;[major]": 40 * MS, "app;main;touch;[minor]": 3 * MS,
        "app;main;touch;[failed]": MS // 2}
    report = text(memory(), "-e", "faults")
    assert "by stack: [major] ==\n\n92.0%  40.0 ms, 1 fault " in report
    assert "by stack: [minor] ==\n\n6.9%  3.0 ms, 2 faults " in report


def test_fields_of_any_tracepoint():
    assert folded(memory(), "-e", "block:io", "--weight", "bytes", "--split", "path") == {
        "app;main;[path=/a]": 512, "app;main;[path=/b]": 4096}
    assert folded(memory(), "--split", "delta") == {"app;main;[delta=-3]": 2}
    assert re.search(r"by comm ==\n 50.0% +1  12345678\n 50.0% +1  x\n", text(memory()))


def test_losses_cuts_notices_and_markers_are_shown():
    scene = freeze()
    scene.map(10, 0x1000, 0x1000, "/nowhere/libz.so", offset=0x2000)
    for time in (61, 62):
        scene.cpu(10, time, [0x1234, 0x1500], stop=4)
    scene.lost(7, 70)
    scene.notice("the PMU never fired")
    report = text(scene)
    for part in ["7 records lost", "53 samples, 3 cut", "Note: the PMU never fired",
                 "2  no-rule       libz.so+0x2234\n", "300.0 ms       1x  frame 7"]:
        assert part in report, part
    warnings = run(scene, "--format", "folded").stderr
    for part in ["7 records were lost", "3 of 53 stacks are incomplete", "the PMU never fired"]:
        assert part in warnings, part


def test_hostile_names_stay_text():
    names = [name.replace(";", r"\x3b") for name in HOSTILE.values()]
    assert set(folded(hostile(), "-e", "cs")) == {f"{name};{name};[lock]" for name in names}
    done = run(hostile())
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u2028]", done.stdout.decode() + done.stderr)
    assert all(f"woken by {name} (" in done.stdout.decode() for name in HOSTILE.values())


def test_deepest_stack_that_a_record_can_hold():
    scene = Recording()
    scene.comm(1, "app")
    scene.wait(1, 0, 1, ["f"] * 8170, "io", stop=1)
    assert folded(scene) == {"app;[incomplete];" + "f;" * 8170 + "[io]": MS}
    assert "f  (label)  x8170" in text(scene)
    run(scene, "--format", "firefox")


tap.main()
