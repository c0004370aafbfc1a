#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Records scenes.c and stock programs in one boot, and checks what the files say."""

import functools
import re
import shutil
import struct
import subprocess

import apk
import guest
import tap
from recordings import (HERE, MARKER, NOTICE, PROGRESS, SAMPLE, folded, lost, of_kind, symbols,
                        weight)

FAULTS = "ARMSTACK_EVENT=page-faults"
PRELOAD = "LD_PRELOAD=libarmstack.so"
LOOP = "awk 'BEGIN { for (i = 0; i < 20000; i++) n += i; print n }'"
AS_USER = {
    "faults": f"{FAULTS} ./scenes faults",
    "period": f"{FAULTS} ARMSTACK_PERIOD=10 ./scenes faults",
    "frequency": f"{FAULTS} ARMSTACK_FREQUENCY=1000 ./scenes faults",
    "blocked": f"{FAULTS} ./scenes blocked",
    "shallow": "ARMSTACK_MAX_DEPTH=2 ARMSTACK_SIGNAL=27 ./scenes labels",
    "shell": f"{PRELOAD} sh -c \"cd /; {LOOP} | cat; true\"",
    "bad": f"{PRELOAD} ARMSTACK_PERIOD=1k /bin/echo ran",
    "switches": f"{PRELOAD} ARMSTACK_EVENT=context-switches /bin/echo ran",
    **{scene: f"./scenes {scene}"
       for scene in ("labels", "plugins", "family", "handlers", "daemon", "crash", "sleeps",
                     "apk")},
}
WITH_MODULE = {"hurried": f"{FAULTS} ./scenes faults", "hurried_child": f"{FAULTS} ./scenes cow"}
AS_ROOT = {
    "cycles": "ARMSTACK_EVENT=cycles ARMSTACK_INCLUDE_KERNEL=1 ./scenes faults",
    "kernel": "ARMSTACK_INCLUDE_KERNEL=1 ./scenes kernel",
    "cow": "ARMSTACK_EVENT=armstack:cow ./scenes cow",
    "page_fault": "ARMSTACK_EVENT=faults ./scenes faults",
}
NEED_PERF = {name for name, command in (AS_USER | WITH_MODULE | AS_ROOT).items()
             if re.search("ARMSTACK_EVENT=(?!context)", command)}


def script(commands):
    return "\n".join(f"ARMSTACK_OUTPUT=/out/{name}.data {command} >/out/{name} 2>/out/{name}.err\n"
                     f"echo $? >/out/{name}.status" for name, command in commands.items())


@functools.cache
def files():
    root = guest.scratch()
    shutil.copytree(guest.TESTS_ROOT / HERE[1:], root / HERE[1:], symlinks=True)
    return root, apk.write(root / "app.apk", [root / HERE[1:] / "plugin_a.so"])[0]


@functools.cache
def boot():
    try:
        return guest.run(f"""cd {HERE}
export APK_OFFSET={files()[1]}
cat >/tmp/user.sh <<'END'
{script(AS_USER)}
for name in example example-static; do
    mkdir /out/$name.d && cd /out/$name.d && LD_LIBRARY_PATH={HERE}/installed {HERE}/$name
done
END
su user -c 'sh /tmp/user.sh' >/out/examples
[ ! -f /armstack.ko ] || insmod /armstack.ko
cat >/tmp/user.sh <<'END'
{script(WITH_MODULE)}
END
su user -c 'sh /tmp/user.sh'
{script(AS_ROOT)}
[ ! -f /armstack.ko ] || cat /sys/module/armstack/parameters/hooks >/out/hooks""",
                         icount=True, timeout=400, overlay=files()[0])
    except RuntimeError as error:
        return error


def result():
    if isinstance(boot(), Exception):
        raise boot()
    return boot()


def data(name):
    if name in NEED_PERF and not guest.kernel_has("PERF_EVENTS"):
        raise tap.Skip("this event needs CONFIG_PERF_EVENTS")
    assert result().text(f"{name}.status") == "0\n", result().text(f"{name}.err")
    return result().out / f"{name}.data"


def printed(name):
    return [int(word) for word in result().text(name).split()]


def is_late(name):
    return "next tick" in result().text(f"{name}.err")


def has_copies():
    """The signals are late, and the kernel has copied the stacks."""
    return any(b"copies" in notice for notice in of_kind(data("faults"), NOTICE))


def need_prompt_signals():
    if is_late("faults") or has_copies():
        raise tap.Skip("this kernel holds the event's signal until its next tick")


def check_faults(name, tolerance):
    stacks = folded(data(name))
    for caller, counted in zip(("calls_memset", "calls_memcpy"), printed(name), strict=True):
        sampled = weight(stacks, "scenes;", ";__libc_start_main;", f";main;faults;{caller};")
        print(f"# {caller}: {sampled} sampled, {counted} counted by the kernel")
        assert counted >= 2000 and abs(sampled - counted) <= counted * tolerance
    return stacks


def test_faults_in_memset_and_memcpy_are_their_callers():
    need_prompt_signals()
    check_faults("faults", 0.01)
    assert lost(data("faults")) == 0


def test_a_period_weights_the_samples():
    need_prompt_signals()
    check_faults("period", 0.01)
    assert len(of_kind(data("period"), SAMPLE)) < 600


def test_a_frequency_weights_samples_by_the_faults_between_them():
    # What follows the last sample has no weight, and old kernels can make that most of it.
    total = sum(folded(data("frequency")).values())
    assert 0 < len(of_kind(data("frequency"), SAMPLE)) <= total < 5300, total


def test_late_signals_give_no_wrong_frames():
    stacks, path = folded(data("faults")), data("faults")
    assert 5000 <= sum(stacks.values()) + lost(path) < 5300
    assert not weight(stacks, "[sigpage]"), stacks
    if is_late("faults"):
        stops = [body[-8] for body in of_kind(path, SAMPLE)]
        assert stops and all(stops) and b"armstack.ko" in of_kind(path, NOTICE)[0]
    if has_copies():
        in_memset = weight(stacks, ";memset;")
        assert in_memset and weight(stacks, ";main;", ";calls_memset;memset;") == in_memset, stacks


def test_the_module_gives_any_users_faults_their_callers_on_every_kernel():
    guest.need_module()
    check_faults("hurried", 0.01)
    assert lost(data("hurried")) == 0 and not of_kind(data("hurried"), NOTICE)
    assert 500 <= weight(folded(data("hurried_child")), ";main;cow;writes_shared;") <= 505
    assert result().text("hooks") == "0\n"


def test_a_blocked_signal_gives_counted_losses_and_no_wrong_frames():
    stacks, path = folded(data("blocked")), data("blocked")
    assert lost(path) > 4500
    assert 5000 <= sum(stacks.values()) + lost(path) < 5200
    assert weight(stacks, "sigprocmask") < 10


def test_labels_stand_between_the_right_frames():
    stacks = folded(data("labels"))
    chain = ";main;labels;outer;script:first;between;inner;script:second;script:last é;leaf;"
    assert weight(stacks, chain) == weight(stacks, ";inner;", ";leaf;") > 0, stacks
    assert weight(stacks, ";unlabelled;leaf;") and not weight(stacks, "unlabelled", "script:")


def test_markers_bracket_their_samples():
    markers = {body[24:].rstrip(b"\0"): struct.unpack_from("<QQ", body, 8)
               for body in of_kind(data("labels"), MARKER)}
    (instant, same), (start, end) = markers[b"an instant"], markers[b"an interval"]
    times = [struct.unpack_from("<Q", body, 24)[0] for body in of_kind(data("labels"), SAMPLE)]
    assert start <= instant == same < end
    assert sum(start <= time <= end for time in times) >= 30 <= sum(time > end for time in times)


def test_the_depth_limit_cuts_and_says_so():
    for stack in folded(data("shallow")):
        native = [frame for frame in stack.split(";")[2:-1] if not frame.startswith("script:")]
        assert "[incomplete]" in stack and len(native) <= 2 or stack.count(";") <= 3, stack


def test_libraries_that_share_an_address_are_told_apart():
    stacks = folded(data("plugins"))
    right = [weight(stacks, f";main;plugins;uses_{x};use_plugin;plugin_{x};own_frame;in_plugin;")
             for x in "ab"]
    assert all(right) and sum(right) == weight(stacks, ";use_plugin;", ";in_plugin;"), stacks
    assert sum(right) > 0.8 * weight(stacks, ";in_plugin;"), stacks
    if printed("plugins") == [0]:
        raise tap.Skip("this kernel never gave the two one address")


def test_a_library_in_an_apk():
    stacks = folded(data("apk"), files()[0])
    assert weight(stacks, ";_start;", ";main;in_apk;own_frame;in_plugin;") == weight(
        stacks, ";in_plugin;") > 0, stacks


def test_threads_and_children_are_followed():
    stacks = folded(data("family"))
    assert weight(stacks, "worker;", ";in_thread;leaf;") and not weight(stacks, "run_thread;in_")
    assert weight(stacks, "scenes;", ";__libc_start_main;", ";main;family;in_child;leaf;")
    assert weight(stacks, "exe;", ";__libc_start_main;", ";outer;script:first;between;")
    assert len(of_kind(data("family"), PROGRESS)) == 1


def test_a_stock_shell_and_its_programs_are_sampled():
    stacks = folded(data("shell"))
    assert result().text("shell") == "199990000\n" and not result().text("shell.err")
    whole = sum(n for stack, n in stacks.items() if re.match(r"awk;(?!\[incomplete)", stack))
    assert whole > 0.8 * weight(stacks, "awk;") > 0, stacks
    assert len(of_kind(data("shell"), PROGRESS)) == 1


def test_the_programs_own_handlers_and_stacks():
    stacks = folded(data("handlers"))
    assert printed("handlers") == [2]
    assert weight(stacks, ";main;handlers;interrupted;script:raise;", ";own_handler;leaf;"), stacks
    assert weight(stacks, ";in_coroutine;leaf;"), stacks


def test_reused_descriptors_are_left_alone():
    assert weight(folded(data("daemon")), ";daemon_like;leaf;") and printed("daemon") == [0]


def test_a_killed_program_keeps_its_samples():
    assert result().text("crash.status") == "137\n"
    assert len(of_kind(result().out / "crash.data", SAMPLE)) >= 30


def test_sleeps_are_not_interrupted():
    assert of_kind(data("sleeps"), SAMPLE) and printed("sleeps") == [0]


def test_bad_settings_are_explained_and_the_program_runs():
    for name, words in (("bad", "ARMSTACK_PERIOD=1k"), ("switches", "armstack record")):
        assert not data(name).exists() and result().text(name) == "ran\n"
        assert words in result().text(f"{name}.err")


def test_time_in_the_kernel_goes_to_its_cause():
    stacks = folded(data("kernel"))
    assert weight(stacks, ";in_kernel;calls_memset;") > 0.5 * sum(stacks.values()), stacks


def test_hardware_counters():
    if "cannot open cycles" in result().text("cycles.err"):
        raise tap.Skip(result().text("cycles.err").strip())
    if not of_kind(data("cycles"), SAMPLE):
        raise tap.Skip("the emulated PMU raises no interrupt")
    assert weight(folded(data("cycles")), ";faults;calls_mem")


def test_the_modules_page_faults():
    guest.need_tracepoints()
    check_faults("page_fault", 0.01)


def test_the_modules_copies():
    guest.need_tracepoints()
    assert 500 <= weight(folded(data("cow")), ";main;cow;writes_shared;") <= 505


def test_perf_reads_the_files():
    for name in ("labels", "faults", "family", "blocked", "plugins", "cow"):
        if name in NEED_PERF and not (result().out / f"{name}.data").exists():
            continue
        done = subprocess.run(["perf", "script", "-f", "-i", data(name), "--symfs", symbols()],
                              capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stderr
        heads = re.findall(r"^\S.*\d+\.\d+: ", done.stdout, re.MULTILINE)
        assert len(heads) == len(of_kind(data(name), SAMPLE)), name
        assert name != "family" or " in_child+" in done.stdout


def test_the_manuals_example():
    assert len(re.findall(r"^[1-9]\d* samples", result().text("examples"), re.MULTILINE)) == 2
    for name in ("example", "example-static"):
        stacks = folded(result().out / f"{name}.d/example.data")
        assert weight(stacks, ";main;sorting;qsort"), stacks


tap.main()
