#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Finding a mapping's files, and naming addresses in them."""

import os

import tap
from programs import BASE, library
from recording import Recording, cow
from scenes import folded, parse_folded, run, save, scratch

NO_ID = "-Wl,--build-id=none"
NAMED = ["app;entry;hidden"]


def stacks(built, *folders, **options):
    done = run(built.sampled("__entry", "hidden", **options), "--format", "folded", "-e",
               "cpu-clock", *[f"--symfs={folder}" for folder in folders])
    return list(parse_folded(done.stdout)), done.stderr


def test_by_path_base_name_and_build_id():
    built = library()
    name = built.build_id.hex()
    for place, flags in [("vendor/lib/libt.so", []), ("libt.so", []),
                         (f".build-id/{name[:2]}/{name[2:]}", []),
                         (f"usr/lib/debug/.build-id/{name[:2]}/{name[2:]}.debug",
                          ["--only-keep-debug"])]:
        root = scratch()
        built.copy(root / place, *flags)
        assert stacks(built, scratch(), root) == (NAMED, ""), place


def test_on_this_machine_with_no_symfs():
    assert stacks(library(), path=str(library().path)) == (NAMED, "")
    assert stacks(library(), path=f"{library().path} (deleted)") == (NAMED, "")


def test_unstripped_file_wins_in_any_order():
    for built in (library(), library(NO_ID)):
        stripped = built.copy(scratch() / "libt.so", "--strip-all").parent
        assert stacks(built, stripped, built.path.parent) == (NAMED, "")
        assert stacks(built, built.path.parent, stripped) == (NAMED, "")


def test_debug_link_is_followed_and_checked():
    built, root = library(NO_ID), scratch()
    debug = built.copy(root / "vendor/lib/.debug/t.dbg", "--only-keep-debug")
    built.copy(root / "vendor/lib/libt.so", "--strip-all", f"--add-gnu-debuglink={debug}")
    assert stacks(built, root) == (NAMED, "")
    library(NO_ID, "-O1").copy(debug, "--only-keep-debug")
    found, warnings = stacks(built, root)
    assert "hidden" not in found[0] and "does not match the debug link" in warnings


def test_debug_link_that_names_the_file_itself_gives_no_warning():
    for built in (library(), library(NO_ID)):
        for place in ("vendor/lib/libt.so", "libt.so"):
            root = scratch()
            built.copy(root / place, "--strip-all", f"--add-gnu-debuglink={built.path}")
            assert stacks(built, root) == (
                [f"app;entry;libt.so+{built.symbols['hidden']:#x}"], ""), place
            assert stacks(built, root, built.path.parent) == (NAMED, ""), place


def test_another_build_is_reported_and_never_used():
    for flags, why in [([], "its build id does not match"), ([NO_ID], "its code does not match")]:
        built, other = library(*flags), library(*flags, variant=2).path.parent
        found, warnings = stacks(built, other)
        assert found[0].count("libt.so+0x") == 2 and why in warnings
        found, warnings = stacks(built, other, built.path.parent)
        assert found == NAMED and why in warnings


def test_stripped_function_is_its_start_and_not_the_nearest_export():
    for flags in (["-mthumb"], ["-marm"], ["-Wl,-Ttext-segment=0x50000000"]):
        built = library(*flags)
        scene = built.mapped()
        for offset in (0, 8, 16):
            scene.cpu(1, 1, [built.address("__entry"), built.address("hidden") + offset])
        root = built.copy(scratch() / "libt.so", "--strip-all").parent
        assert list(folded(scene, "--symfs", root)) == [
            f"app;entry;libt.so+{built.symbols['hidden']:#x}"], flags


def test_cxx_names_and_versions():
    built = library()
    scene = built.sampled("_ZN2ns3BoxIiE3getEi", "old_api")
    assert list(folded(scene, "--symfs", built.path.parent)) == ["app;ns::Box<int>::get;api"]


def test_names_in_androids_linker_are_demangled():
    built = library()
    scene = built.sampled("__dl__ZN6soinfo10link_imageEi", "__dl_memcpy")
    assert list(folded(scene, "--symfs", built.path.parent)) == [
        "app;soinfo::link_image;__dl_memcpy"]


def test_data_and_bss_come_from_the_file():
    built = library()
    scene = built.mapped("armstack:cow")
    page = built.address("data") & ~0xfff
    scene.map(1, page, 0x1000, "/vendor/lib/libt.so", data=True)
    scene.map(1, page + 0x1000, 0x10000, "//anon", data=True)
    for name, address in [("a", page), ("b", page + 0x2000), ("c", page + 0x9000), ("d", BASE)]:
        scene.sample("armstack:cow", 1, 1, [name], raw=cow(address))
    assert set(folded(scene, "--symfs", built.path.parent, "--split", "mapping")) == {
        "app;a;[libt.so data]", "app;b;[libt.so bss]", "app;c;[anon]", "app;d;[libt.so code]"}


def test_foreign_and_damaged_files_are_named():
    built = library()
    for content, why in [(b"#!/bin/sh\n", "not an ELF file"), (b"", "was not used"),
                         (open("/bin/sh", "rb").read(), "not for 32-bit little-endian ARM"),
                         (built.path.read_bytes()[:400], "was not used")]:
        found, warnings = stacks(built, save(content, "libt.so").parent)
        assert found[0].count("libt.so+0x") == 2 and why in warnings, warnings


def test_pipe_in_place_of_a_file_is_not_opened():
    root = scratch()
    os.mkfifo(root / "libt.so")
    assert "not found" in stacks(library(), root)[1]


def test_jit_map():
    scene = Recording()
    scene.comm(4242424, "vm")
    scene.map(4242424, 0x8000, 0x1000, "//anon")
    scene.cpu(4242424, 1, [0x8004, 0x8104, 0x8204, 0x8804])
    lines = ["8200 10 stale", "0x8000 0x20 JS:*add a.js:1", "8100 20 run;it", "81f0 40 fresh"]
    expected = [r"vm;JS:*add a.js:1;run\x3bit;fresh;[anon]"]
    for content in ["\n".join(lines), "\ufeff" + "\r\n".join(lines) + "\r\n\r\n",
                    " \n".join(lines) + " ", "\t \r\r\n \n".join(lines) + "\r"]:
        root = save(content.encode(), "perf-4242424.map").parent
        assert list(folded(scene, "--symfs", root)) == expected
        assert "skipped" not in run(scene, "--symfs", root).stderr
    (root / "perf.data").write_bytes(scene.bytes())
    assert list(folded(root / "perf.data")) == expected
    (root / "perf-4242424.map").write_text("8000 20 good\nnonsense\n")
    assert "1 lines are not" in run(root / "perf.data").stderr


tap.main()
