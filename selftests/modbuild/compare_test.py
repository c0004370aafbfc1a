#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""armstack-module names each difference, each refusal and each mistake. No kernel is built."""

import gzip
import lzma
import os
import sys

import guest
import tap
from fixtures import TOP, file, has, module, run

sys.path.insert(0, str(TOP / "module-builder"))
from modbuild import config  # noqa: E402

PLAIN = "3.4.0-perf SMP preempt mod_unload ARMv7 p2v8"
CHECKED = "3.4.0-perf SMP preempt mod_unload modversions ARMv7 p2v8"
CHECKSUMS = {"module_layout": 0xb5371547, "kfree": 0x037a0cba}
CONFIG = ("#\n# Linux/arm 3.4.0 Kernel Configuration\n#\nCONFIG_ARM=y\n# CONFIG_SMP is not set\n"
          'CONFIG_CMDLINE="console=ttyS0 mem=64M"\n')


def compare(ours, theirs, status):
    return run("compare", ours, "--like", theirs, status=status)


def test_equal_modules_fit_and_the_unchecked_symbols_are_counted():
    said = compare(module(CHECKED, {**CHECKSUMS, "vmap": 1}), module(CHECKED, CHECKSUMS), 0)
    has(said, "of armstack.ko's 3, 2 match, 0 differ, and 1 are in none", "The module fits")
    assert "PROBLEM" not in said and "note" not in said, said


def test_a_kernel_without_checksums_is_said_to_check_nothing():
    has(compare(module(PLAIN), module(PLAIN), 0), "cannot check the layout", "The module fits")


def test_each_word_of_the_vermagic_is_traced_to_its_option():
    for old, new, words in (("SMP ", "", "CONFIG_SMP is off in the device's"),
                            ("preempt ", "", "CONFIG_PREEMPT is off in the device's"),
                            ("mod_unload ", "", "CONFIG_MODULE_UNLOAD is off"),
                            (" p2v8", "", "CONFIG_ARM_PATCH_PHYS_VIRT is off"),
                            ("ARMv7", "ARMv7 thumb2", "CONFIG_THUMB2_KERNEL is on"),
                            ("ARMv7", "modversions ARMv7", "CONFIG_MODVERSIONS is on"),
                            ("ARMv7", "ARMv6", "for ARMv7, and the device's kernel for ARMv6"),
                            ("ARMv7", "ARMv7 acme", "vendor's own source or options"),
                            ("SMP preempt", "preempt SMP", "different orders"),
                            ("-perf", "-perf-g81a5df7", "add --release 3.4.0-perf-g81a5df7"),
                            ("3.4.0", "3.4.67", "source for 3.4.67")):
        said = compare(module(PLAIN), module(PLAIN.replace(old, new)), 1)
        has(said, words, "does not fit")
        assert said.count("PROBLEM") == 1, said


def test_the_release_does_not_matter_where_there_are_checksums():
    theirs = module(CHECKED.replace("-perf", "+"), CHECKSUMS)
    has(compare(module(CHECKED, CHECKSUMS), theirs, 0), "ignores that", "The module fits")


def test_wrong_and_missing_checksums_are_problems():
    theirs = module(CHECKED, CHECKSUMS)
    has(compare(module(CHECKED, {**CHECKSUMS, "kfree": 7}), theirs, 1),
        "1 match, 1 differ", "symbols differ: kfree.", "Do not force")
    for none in (None, {}):
        has(compare(module(CHECKED, none), theirs, 1), "without Module.symvers")


def test_a_struct_module_of_another_layout_is_a_problem_that_the_kernel_would_miss():
    has(compare(module(PLAIN, struct_size=344), module(PLAIN), 1), "344 bytes here and 320")
    has(compare(module(PLAIN, init_at=212), module(PLAIN), 1),
        "init_module at byte 212 here and 188")


def test_compiler_and_signature_are_noted():
    ours = module(PLAIN, compiler="GCC: (Debian 12.2.0-14) 12.2.0")
    theirs = file("signed.ko", module(PLAIN).read_bytes() + b"~Module signature appended~\n")
    has(compare(ours, theirs, 0), "GCC 12.2 here and GCC 4.4 on", "modules are signed")


def test_a_folder_of_modules_checks_more_symbols():
    folder = guest.scratch()
    (folder / "deep").mkdir()
    (folder / "gone.ko").symlink_to("/system/lib/modules/gone.ko")
    (folder / "link.ko").write_text("/system/lib/modules/pronto/pronto_wlan.ko")
    for name, pack, symbol in (("a.ko.gz", gzip.compress, "kfree"),
                               ("deep/b.ko.xz", lzma.compress, "vmap")):
        (folder / name).write_bytes(
            pack(module(CHECKED, {"module_layout": 1, symbol: 2}).read_bytes()))
    ours = module(CHECKED, {"module_layout": 1, "kfree": 2, "vmap": 2})
    has(compare(ours, folder, 0), "3 match", f"Left out: {folder}/link.ko")
    module(CHECKED, {"module_layout": 9}).rename(folder / "stale.ko")
    has(compare(ours, folder, 1), "stale.ko were built for different kernels")


def test_what_is_not_an_arm_module_is_refused():
    ours = module(PLAIN)
    whole = ours.read_bytes()
    for theirs, words in ((file("a.ko", b""), "is not a kernel module"),
                          (file("a.ko", whole[:200]), "is not a kernel module"),
                          (file("a.ko.gz", gzip.compress(whole)[:-9]), "is damaged"),
                          (file("a.ko", whole[:18] + b"\x08" + whole[19:]), "its machine is MIPS"),
                          (guest.scratch(), "holds no module"), ("/no/such.ko", "/no/such.ko")):
        has(compare(ours, theirs, 1), words)


def test_a_configuration_is_read_however_it_was_fetched():
    text = CONFIG + "".join(f"CONFIG_N{number}={number ** 5}\n" for number in range(2000))
    plain = text.encode()
    packed = gzip.compress(plain, mtime=0)
    assert b"\n" in packed
    wanted = config.read(file("config", plain))
    assert wanted.version == "3.4.0" and wanted.text() == text.split("#\n")[2]
    forms = [packed, text.replace("\n", "\r\n").encode("utf-16")]
    forms += [form.replace(b"\n", end) for form in (plain, packed) for end in (b"\r\n", b"\r\r\n")]
    for form in forms:
        assert config.read(file("config", form)) == wanted


def test_mistakes_are_named_before_anything_is_built():
    source, good, out = os.environ["LINUX_SRC"], file("config", CONFIG.encode()), guest.scratch()
    for arguments, words in (
            (["--config", file("c", b"/proc/config.gz: No such file or directory\r\n")],
             "it begins with '/proc/config.gz: No such file or directory'"),
            (["--config", file("c", b"")], "it is empty"),
            (["--config", file("c", gzip.compress(CONFIG.encode())[:-20])], "damaged gzip"),
            (["--config", file("c", CONFIG.replace("/arm", "/arm64").encode())], "arm64 kernel"),
            (["--kdir", "/no/such"], "/no/such is not a folder"),
            (["--kdir", os.path.dirname(source)], "Did you mean --kdir"),
            (["--out", f"{source}/out"], "overlap"),
            (["--out", out / "my phone"], "has a space"),
            (["--cross-compile", "no-such-"], "no-such-gcc was not found"),
            (["zImage"], "not a variable"), (["KERNELRELEASE=1"], "--release")):
        has(run("build", "--kdir", source, "--config", good, "--out", out, *arguments, status=1),
            words)
    assert not list(out.iterdir())


def test_refusals_that_the_guest_cannot_give_are_explained():
    toolbox = "insmod: init_module 'armstack.ko' failed ({})\r\n".format
    for text, words in (
            (toolbox("Function not implemented"), "without CONFIG_MODULES"),
            ("insmod: can't insert 'armstack.ko': kernel does not support requested operation",
             "without CONFIG_MODULES"),
            ("insmod: failed to load armstack.ko: Required key not available", "has signed"),
            ("[ 9.1] Loading of unsigned module is rejected", "has signed"),
            (toolbox("Exec format error") + "<3>[ 9.1] armstack: unknown relocation: 3\r\n",
             "KCFLAGS=-fno-pie"),
            ("armstack: Unknown symbol _GLOBAL_OFFSET_TABLE_ (err 0)", "KCFLAGS=-fno-pie"),
            ("armstack: unknown relocation: 38", "compiler is later"),
            ("armstack: no symbol version for module_layout", "without Module.symvers"),
            ("armstack: disagrees about version of symbol vmap\narmstack: Unknown symbol vmap "
             "(err -22)", "symbols differ: vmap."),
            ('avc:  denied  { module_load } for comm="insmod" permissive=0', "SELinux refused"),
            (toolbox("Exec format error") + "wlan: disagrees about version of symbol kfree",
             "Give the output of dmesg"),
            (toolbox("File exists") + "armstack: no kprobes: this kernel lacks force_sig_info",
             "loaded already"),
            (toolbox("No such file or directory") + "[ 9.1] armstack: this kernel lacks fsr_info",
             "declined to start: this kernel lacks fsr_info")):
        said = run("explain", text=text)
        assert words in said and said.count("PROBLEM") == 1, said
    has(run("explain", file("log", b"usb 1-1: Operation not permitted\n\xff"), status=1),
        "no refusal that is known")


tap.main()
