#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Code that is not simply a file at its path unwinds, and is named after its process has gone."""

import shutil
import subprocess

import apk
import guest
import tap
from recordings import (ARMSTACK, PROGRAMS, assert_slept, messages, once, parse_folded, root_with,
                        run, status, succeeded, weight)

LIBRARIES = ["lodger.so", "lodger-lld.so"]
NO_MEMFD = 77
# Neither the host nor --symfs has a file at any of these paths.
SCRIPT = """
    lib=/kselftest/record
    mkdir -p /jail/system /private /data; mv $lib/app.apk $lib/large.so /data
    try() { name=$1; shift; record $name -e cs -- "$@"; }
    try apk lodgings archive /data/app.apk %d
    try apk-lld lodgings archive /data/app.apk %d
    cp $lib/lodger.so /jail/system/jailed.so
    try chroot lodgings chroot /system/jailed.so /jail
    try namespace lodgings namespace $lib/lodger.so /private
    try memfd lodgings memfd $lib/lodger.so
    try unpacked lodgings unpacked $lib/lodger.so
    try unpacked-lld lodgings unpacked $lib/lodger-lld.so
    cp $lib/lodger.so $lib/lodger-lld.so /data; cp $lib/lodger.so /data/later.so; sleep 0.05
    try deleted lodgings deleted /data/lodger.so
    try deleted-lld lodgings deleted /data/lodger-lld.so
    record later -z -e cs -- sh -c 'lodgings plain /data/later.so; rm /data/later.so'
    try large sh -c 'lodgings plain /data/large.so; rm /data/large.so'
    try plain lodgings plain $lib/lodger.so
    record moved -- lodgings moved -
    lodgings moved - /out/attached.data & sleep 0.2
    record attached -p $!
    for name in apk chroot namespace; do
        step $name-here armstack report -i $name.data --format folded
    done
    """


@once
def files():
    root = root_with("lodgings", "large.so", *LIBRARIES)
    return root, apk.write(root / "kselftest/record/app.apk",
                           [PROGRAMS / name for name in LIBRARIES])


@once
def boot():
    return run(SCRIPT % files()[1], overlay=files()[0])


def on_host(name, *folders, event="cs"):
    """It has the program and the C library, and of the other files only those in the folders."""
    succeeded(boot(), name)
    program = guest.scratch()
    shutil.copy(PROGRAMS / "lodgings", program)
    done = subprocess.run(
        [ARMSTACK, "report", "-i", boot().out / f"{name}.data", "--format", "folded", "-e", event,
         *[f"--symfs={folder}" for folder in (program, guest.ROOT, *folders)]],
        capture_output=True, text=True, check=True)
    return parse_folded(done.stdout)


def on_device(name):
    succeeded(boot(), f"{name}-here")
    return parse_folded(boot().text(f"{name}-here.out"))


def through(stacks, chain):
    return [(stack, time) for stack, time in stacks
            if stack[1] == "_start" and f";main;visit;{chain}" in ";".join(stack)]


def check(stacks, chain="exported_top;hidden_leaf"):
    assert through(stacks, chain), stacks
    assert_slept(weight(through(stacks, chain), "[sleep]"), 600)


def size_of(name):
    return (boot().out / f"{name}.data").stat().st_size


def test_library_in_an_apk():
    check(on_device("apk"))
    for name in ("apk", "apk-lld"):
        check(on_host(name, files()[0] / "kselftest/record"))


def test_library_in_an_apk_is_named_from_the_apk_alone():
    folder = guest.scratch()
    shutil.copy(files()[0] / "kselftest/record/app.apk", folder)
    for name in ("apk", "apk-lld"):
        check(on_host(name, folder))


def test_chroot():
    check(on_device("chroot"))
    for place in ("jail/system", "system"):
        root = guest.scratch()
        (root / place).mkdir(parents=True)
        shutil.copy(PROGRAMS / "lodger.so", root / place / "jailed.so")
        check(on_host("chroot", root))


def test_another_mount_namespace():
    check(on_device("namespace"))
    check(on_host("namespace"))


def test_file_that_never_had_a_path():
    if status(boot(), "memfd") == NO_MEMFD:
        raise tap.Skip("the kernel has no memfd_create()")
    check(on_host("memfd"))


def test_file_deleted_before_it_was_mapped():
    """Unless the kernel has /proc/PID/map_files, only what was loaded can be had."""
    for name in ("deleted", "deleted-lld"):
        check(on_host(name), "exported_top;")


def test_file_deleted_while_recording():
    check(on_host("later"))


def test_large_file_leaves_only_its_symbols():
    check(on_host("large"))
    assert size_of("large") < 100_000, messages(boot(), "large")


def test_file_that_stays_is_not_kept():
    assert b"\x7fELF" not in (boot().out / "plain.data").read_bytes()
    assert b"\x7fELF" in (boot().out / "deleted.data").read_bytes()


def test_library_unpacked_into_anonymous_memory():
    for name, library in zip(("unpacked", "unpacked-lld"), LIBRARIES):
        check(on_host(name), "exported_top;[anon]+0x")
        about = subprocess.check_output(["readelf", "-n", PROGRAMS / library], text=True)
        build_id, root = about.split("Build ID: ")[1].split()[0], guest.scratch()
        (root / ".build-id" / build_id[:2]).mkdir(parents=True)
        shutil.copy(PROGRAMS / library, root / ".build-id" / build_id[:2] / build_id[2:])
        check(on_host(name, root))


def test_program_that_moves_its_own_code_to_anonymous_memory():
    for name in ("moved", "attached"):
        check(on_host(name), "own_leaf")
        running = on_host(name, event="cpu-clock")
        assert weight(through(running, "own_leaf")) == weight(running, "own_leaf") >= 95_000_000


tap.main()
