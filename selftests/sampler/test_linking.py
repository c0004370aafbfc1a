#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What the libraries export and need, and that the proof of signal safety can fail."""

import os
import re
import subprocess
from pathlib import Path

import guest
import tap

CC = os.environ["ARM_CC"]
HEADER = Path("userland/sampler/armstack.h")
API = set(re.findall(r"^\w.*\b(armstack_\w+)\(.*;$", HEADER.read_text(), re.MULTILINE))


def binutil(name, *args):
    return subprocess.check_output([CC.removesuffix("gcc") + name, *args], text=True)


def exports(name, *flags):
    lines = binutil("nm", "--defined-only", "-g", *flags, guest.BUILD / "arm" / name)
    return set(re.findall(r"^\w+ [^A] (\w+)", lines, re.MULTILINE))


def test_the_archive_exports_the_header_and_no_more():
    assert "armstack_start" in API
    assert exports("libarmstack.a") == API


def test_the_shared_library_adds_only_what_it_interposes():
    interposed = {"pthread_create", "sigaction", "signal", "_exit"}
    assert exports("libarmstack.so", "-D") == API | interposed


def test_it_needs_libc_alone():
    needed = re.findall(r"NEEDED.*\[(.*)\]", binutil("readelf", "-d",
                                                     guest.BUILD / "arm/libarmstack.so"))
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_the_header_is_strict_c99_and_cxx11():
    for language, standard in (("c", "c99"), ("c++", "c++11")):
        subprocess.run([CC, "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                        "-Werror", "-fsyntax-only", HEADER], check=True)


def prove(call):
    """Links the proof with a call planted deep in the handler."""
    folder = guest.scratch()
    (folder / "plant.c").write_text(f"""
        #include <pthread.h>
        #include <stdlib.h>
        #include <unistd.h>
        int __wrap_procmaps_find(void *p) {{ return !{call}; }}""")
    return subprocess.run([CC, "-o", folder / "proof", folder / "plant.c",
                           "-Wl,--wrap=procmaps_find", *os.environ["SAMPLER_PROOF"].split()],
                          capture_output=True, text=True)


def test_the_proof_rejects_unsafe_calls():
    assert prove("getpid()").returncode == 0
    for call in ("malloc(1)", "pthread_mutex_lock(p)", "close(0)"):
        done = prove(call)
        assert done.returncode and call.split("(")[0] in done.stderr, call


tap.main()
