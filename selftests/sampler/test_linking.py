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
    interposed = set("""__libc_init _exit bsd_signal chroot prctl pthread_create pthread_sigmask
        seteuid setresuid setreuid setuid sigaction sigaltstack signal sigprocmask sigsetmask
        syscall""".split())
    assert exports("libarmstack.so", "-D") == API | interposed


def test_it_asks_nothing_of_a_loader_that_an_old_one_lacks():
    library = guest.BUILD / "arm/libarmstack.so"
    headers = binutil("readelf", "-Whdlr", library)
    assert "(HASH)" in headers and "libarmstack.so.0" in headers
    assert not re.search(r"NEEDED|GNU_HASH|VERNEED|TEXTREL|FLAGS_1|TLS|-float ABI",
                         headers), headers
    assert binutil("nm", "-Du", library).split() == "w dl_iterate_phdr w dlopen".split()
    assert "armstack_start@@ARMSTACK_0.1" in binutil("nm", "-D", library)


def test_the_archive_names_its_cpu_and_no_floating_point_abi():
    attributes = binutil("readelf", "-A", guest.BUILD / "arm/libarmstack.a")
    assert "Tag_CPU_arch: v7" in attributes and "Tag_ABI_" not in attributes, attributes


def test_old_debians_loader_finds_its_attribute_and_a_soft_float_linker_does_not_mind():
    library = guest.BUILD / "arm/libarmstack.so"
    attributes = re.findall(r"Tag_ABI_\w+", binutil("readelf", "-A", library))
    assert attributes == ["Tag_ABI_VFP_args"] * ("gnueabihf" in CC)
    subprocess.run([CC, "-mfloat-abi=softfp", "-nostdlib", "-shared", "-fPIC", "-xc", "-", "-xnone",
                    library, "-o", guest.scratch() / "user.so"], check=True,
                   input=b"int armstack_stop(); float f(float x) { return x * armstack_stop(); }")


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
        void *program_function(const char *name);
        int __wrap_procmaps_find(void *p) {{ return !{call}; }}""")
    return subprocess.run([CC, "-o", folder / "proof", folder / "plant.c",
                           "-Wl,--wrap=procmaps_find", *os.environ["SAMPLER_PROOF"].split()],
                          capture_output=True, text=True)


def test_the_proof_rejects_unsafe_calls():
    assert prove("getpagesize()").returncode == 0
    for call in ("calloc(1, 1)", "pthread_mutex_lock(p)", "program_function(p)"):
        done = prove(call)
        assert done.returncode and call.split("(")[0] in done.stderr, call


tap.main()
