#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""--inline, --lines and --function: what debug information adds to a report."""

import json
import random
import re
import subprocess

import tap
from agreement import compare
from fuzzing import RUNS, SEED, mutate, survive
from inlining import BOTH, PLAIN, SOURCE, calls_in, inlining, through_inlined_code
from programs import BASE, Program, compile_c, tool
from scenes import BUILD, FORMATS, SCHEDULE, folded, parse_folded, run, save, scratch, text


def stack_and_notes(built, *folders, options=("--inline", "--lines")):
    done = run(through_inlined_code(built), "--format", "folded", "-e", "cpu-clock", *options,
               *[f"--symfs={folder}" for folder in folders or [built.path.parent]])
    [stack] = parse_folded(done.stdout)
    return stack, done.stderr


def test_each_option_alone_and_both():
    for options, expected in [
            ([], PLAIN), (["--inline"], "app;outer;step_[i];inner_[i];work"),
            (["--lines"], "app;outer source.c:15;work source.c:4"),
            (["--inline", "--lines"], BOTH)]:
        assert stack_and_notes(inlining(), options=options) == (expected, ""), options


def test_kinds_of_debug_information():
    for flags in (["-marm"], ["-gdwarf-2"], ["-gdwarf-4"], ["-gz=zlib"], ["-gz=zlib-gnu"],
                  ["-flto"], ["-gsplit-dwarf"], ["-fuse-ld=lld"],
                  ["-Wl,-Ttext-segment=0x50000000"]):
        assert stack_and_notes(inlining(*flags)) == (BOTH, ""), flags


def test_separate_debug_file_even_if_the_file_keeps_its_symbols():
    built = inlining()
    name = built.build_id.hex()
    for strip in ("--strip-all", "--strip-debug"):
        for place in (f".build-id/{name[:2]}/{name[2:]}.debug", "vendor/lib/.debug/t.dbg"):
            root = scratch()
            debug = built.copy(root / place, "--only-keep-debug", "--compress-debug-sections")
            built.copy(root / "vendor/lib/libi.so", strip, f"--add-gnu-debuglink={debug}")
            assert stack_and_notes(built, root) == (BOTH, ""), (strip, place)


def test_debug_files_that_share_a_part():
    built, root = inlining("-include", "stdio.h", "-fno-eliminate-unused-debug-types"), scratch()
    shared = root / "usr/lib/debug/.dwz/shared.debug"
    shared.parent.mkdir(parents=True)
    subprocess.run(["dwz", "-m", shared, "-M", f"/{shared.relative_to(root)}",
                    built.copy(root / "libi.so"), built.copy(root / "twin.so")], check=True)
    assert stack_and_notes(built, root) == (BOTH, "")
    built.copy(shared)
    stack, notes = stack_and_notes(built, root)
    assert stack == PLAIN and "needs /usr/lib/debug/.dwz/shared.debug" in notes


def test_file_without_debug_information_is_reported_once():
    stack, notes = stack_and_notes(inlining("-g0"))
    assert stack == PLAIN and len(notes.splitlines()) == 1
    assert "libi.so has no debug information; give the folder of a copy built with -g" in notes


def test_damaged_debug_information_costs_only_lines_and_inlined_functions():
    built, root = inlining(), scratch()
    built.copy(root / "libi.so", f"--update-section=.debug_info={save(bytes(range(1, 99)))}")
    stack, notes = stack_and_notes(built, root)
    assert stack == PLAIN and "its debug information cannot be read" in notes


def test_lines_of_discarded_code_are_not_taken():
    """The linker moves them to address 0, from where they reach over the code that it kept."""
    unused = "static volatile int x; __attribute__((visibility(\"hidden\"))) void unused(void) {\n"
    built = Program(compile_c(SOURCE + unused + "x++;\n" * 1000 + "}", "libi.so", "-g", "-shared",
                              "-fPIC", "-ffunction-sections", "-Wl,--gc-sections"))
    assert stack_and_notes(built)[0] == (
        "app;outer source.c:15;step source.c:11_[i];inner_[i];work")


def test_agrees_with_llvm_symbolizer():
    for compiler in ("gcc", "clang"):
        inlined, differences = compare(Program(BUILD / f"report/{compiler}/templates"))
        assert inlined > 5000 and not differences, (compiler, len(differences), differences[:3])


def test_text():
    built = inlining()
    report = text(through_inlined_code(built), "--symfs", built.path.parent, "--inline", "--lines")
    assert ("work source.c:4  (libi.so)\n        inner source.c:7  (inlined)\n"
            "        step source.c:11  (inlined)\n        outer source.c:15  (libi.so)\n") in report


def test_firefox_file_has_lines_and_a_category_for_inlined_frames():
    built = inlining()
    profile = json.loads(text(through_inlined_code(built), "--symfs", built.path.parent, "--inline",
                              "--lines", "--format", "firefox"))
    [thread] = profile["threads"]
    frames, functions, strings = thread["frameTable"], thread["funcTable"], thread["stringArray"]
    assert [(strings[functions["name"][function]], line,
             profile["meta"]["categories"][category]["name"])
            for function, line, category in zip(frames["func"], frames["line"], frames["category"])
            ] == [("outer source.c:15", 15, "User"), ("step source.c:11", 11, "Inlined"),
                  ("inner source.c:7", 7, "Inlined"), ("work source.c:4", 4, "User")]
    assert all(strings[file].endswith("/source.c") for file in functions["fileName"])


def test_deepest_stack_keeps_all_its_real_frames():
    built = inlining()
    scene = built.sampled_at([calls_in(built)[0][1] - 1] * 8000)
    for name in FORMATS:
        done = run(scene, "--symfs", built.path.parent, "--inline", "--format", name)
        assert "lack their innermost inlined functions" in done.stderr
    [stack] = folded(scene, "--symfs", built.path.parent, "--inline")
    assert stack.count(";outer") == 8000 and 8000 < stack.count(";") <= 8192


def busy(built):
    """outer makes its first call for 3 ms, its second for 1, and runs for 2. It also waits."""
    scene = built.mapped()
    (_, first), (_, second) = calls_in(built)
    work, outer = built.address("work"), built.address("outer")
    for stack in 3 * [[BASE + first - 1, work]] + [[BASE + second - 1] * 2 + [work]] + 2 * [
            [outer]] + 4 * [[work]]:
        scene.cpu(1, 1, stack)
    scene.kernel_symbol(SCHEDULE, "schedule")
    scene.wait(1, 10, 60, [BASE + second - 1, work], "lock", kernel=[SCHEDULE + 8])
    return scene


def rows(report):
    return [" ".join(line.split()) for line in
            re.sub(r"/\S*/", "", report).splitlines() if re.match(r"==| *[\d.]+%", line)]


def test_one_function_by_line():
    built = inlining()
    assert rows(text(busy(built), "--symfs", built.path.parent, "--function", "outer")) == [
        "== Time on the CPU (cpu-clock) in outer: 6.0 ms of 10.0 ms ==",
        "33.3% 2.0 ms 2.0 ms source.c:14", "50.0% 3.0 ms - source.c:15",
        "16.7% 1.0 ms - source.c:16",
        "== Time off the CPU (context-switches) in outer: 50.0 ms of 50.0 ms ==",
        "100.0% 50.0 ms - source.c:16"]


def test_inlined_function_by_line():
    built = inlining()
    assert rows(text(busy(built), "--symfs", built.path.parent, "--function", "step")) == [
        "== Time on the CPU (cpu-clock) in step: 3.0 ms of 10.0 ms ==",
        "100.0% 3.0 ms - source.c:11"]


def expected_addresses(built):
    (first, _), (second, _) = calls_in(built)
    return ["== Time on the CPU (cpu-clock) in outer: 6.0 ms of 10.0 ms ==",
            f"33.3% 2.0 ms 2.0 ms {built.symbols['outer']:#x} (libi.so)",
            f"50.0% 3.0 ms - {first:#x} (libi.so)", f"16.7% 1.0 ms - {second:#x} (libi.so)"]


def test_one_function_by_address_without_debug_information():
    for flags in (["-marm"], ["-mthumb"], ["-mthumb", "-mlong-calls"]):
        built = inlining("-g0", *flags)
        report = text(busy(built), "--symfs", built.path.parent, "--function", "outer", "-e",
                      "cpu-clock")
        assert rows(report) == expected_addresses(built), flags
        assert "has no debug information" in report
    assert rows(text(busy(built), "--function", "schedule"))[1:] == [
        f"100.0% 50.0 ms 50.0 ms {SCHEDULE + 8:#x} ([kernel])"]


def test_function_that_cannot_be_shown():
    scene = busy(inlining())
    message = run(scene, "--function", "outer", status=1).stderr
    assert "no sample is in a function named 'outer'" in message and "not found" in message
    assert "only text" in run(scene, "--function", "outer", "--format", "html", status=2).stderr


def test_abbreviations_of_older_options_still_work():
    path = save(busy(inlining()))
    assert parse_folded(run("absent", "--in", path, "--f", "folded").stdout) == folded(path)


def test_devices_build_refuses_the_options_and_lists_addresses():
    built = inlining()

    def on_device(*options):
        return subprocess.run(
            ["qemu-arm", BUILD / "armel/armstack", "report", "-i", save(busy(built)), "--symfs",
             built.path.parent, *options], capture_output=True, text=True)
    for option in ("--inline", "--lines"):
        done = on_device(option)
        assert done.returncode == 2 and f"{option} needs debug information" in done.stderr
    report = on_device("--function", "outer", "-e", "cpu-clock").stdout
    assert rows(report) == expected_addresses(built) and "the host's shows lines" in report


def test_mutated_debug_information():
    rng, seeds = random.Random(SEED), []
    for built in (inlining(), inlining("-gdwarf-4"), inlining("-gz=zlib")):
        sections = re.findall(r"\.debug_\w+ +\w+ +\w+ (\w+) (\w+)",
                              tool("readelf", "-SW", built.path))
        seeds.append((built, save(through_inlined_code(built)),
                      [(int(at, 16), int(at, 16) + int(size, 16)) for at, size in sections]))
    for _ in range(RUNS // 2):
        built, recording, regions = rng.choice(seeds)
        data = mutate(rng, built.path.read_bytes(), regions)
        done = survive(data, recording, "--symfs", save(data, "libi.so").parent, "--inline",
                       "--lines", "--format", "folded")
        assert done.returncode == 0
        if len(data) == built.path.stat().st_size:
            assert re.match(rb"app;outer\b.*;work\b", done.stdout), done.stdout


tap.main()
