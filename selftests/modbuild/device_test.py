#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The guest is the device: from its kernel's source and configuration to a module that it loads."""

import functools
import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import guest
import tap
from fixtures import file, has, module, run

KERNEL = Path(os.environ["KERNEL"])
SOURCE = (KERNEL / "source").resolve() if (KERNEL / "source").exists() else KERNEL
CONFIG = (KERNEL / ".config").read_text()
THEIRS = guest.ROOT / "armstack.ko"
HAS_CHECKSUMS = guest.kernel_has("MODVERSIONS")


@functools.cache
def out():
    """One folder for all the builds. Where they need a whole kernel, it starts with the guest's."""
    folder = guest.scratch()
    if HAS_CHECKSUMS and SOURCE != KERNEL:
        kernel = folder / "armstack-work/kernel"
        shutil.copytree(KERNEL, kernel, symlinks=True)
        (kernel / "Module.symvers").unlink()
    return folder


def build(*arguments, config=CONFIG, source=SOURCE, status=0):
    fetched = file("config.gz", gzip.compress(config.encode()).replace(b"\n", b"\r\n"))
    return run("build", "--kdir", source, "--config", fetched, "--out", out(),
               "--cross-compile", "arm-linux-gnueabihf-", *arguments, status=status)


def vermagic():
    return re.search(rb"vermagic=(.*?) ?\0", THEIRS.read_bytes())[1].decode()


def files_changed_since(folder, stamp):
    return subprocess.run(["find", folder, "-cnewer", stamp], capture_output=True, text=True,
                          check=True).stdout


def test_the_built_module_fits_and_loads_and_the_source_is_untouched():
    guest.need_module()
    stamp = file("stamp", b"")
    said = build("--like", THEIRS, config=CONFIG + "CONFIG_ACME_MODEM=y\n")
    has(said, "The module fits", "does not have these options of the device: CONFIG_ACME_MODEM=y.")
    assert "The source changed" not in said and "The source added" not in said, said
    assert bool(re.search(r"'s (\d+), \1 match", said)) == HAS_CHECKSUMS, said
    assert not files_changed_since(SOURCE, stamp)

    root = guest.scratch()
    shutil.copy(out() / "armstack.ko", root / "built.ko")
    assert "armstack" in guest.run("insmod /built.ko && lsmod", icount=True, overlay=root).stdout


def test_another_configuration_is_explained_and_leaves_no_module():
    guest.need_module()
    config = CONFIG.replace("CONFIG_MODULE_UNLOAD=y",
                            "# CONFIG_MODULE_UNLOAD is not set\nCONFIG_MODULE_FORCE_UNLOAD=y")
    config = config.replace("# CONFIG_MODULE_FORCE_UNLOAD is not set\n", "")
    (out() / "armstack.ko").touch()
    said = build("--like", THEIRS, config=config, status=1)
    has(said, "CONFIG_MODULE_UNLOAD is on in the device's",
        "CONFIG_MODULE_FORCE_UNLOAD from y to n", "does not fit")
    assert "Building the kernel" not in said and not (out() / "armstack.ko").exists(), said


def test_the_release_may_get_another_ending_but_not_another_version():
    guest.need_module()
    release, words = vermagic().split(" ", 1)
    # The other word stops it before the kernel is built.
    theirs = module(f"{release}-g81a5df7 {words} acme")
    said = build("--like", theirs, "--release", f"{release}-g81a5df7", status=1)
    assert f"armstack.ko {release}-g81a5df7 {words} the device" in said, said
    has(build("--release", "2.6.35", status=1), "--release 2.6.35 does not fit this source")


def test_a_kernel_that_cannot_have_the_module_is_refused():
    for option, words in (("MODULES", "lacks CONFIG_MODULES"), ("KALLSYMS", "CONFIG_KALLSYMS")):
        config = f"CONFIG_EXPERT=y\nCONFIG_MODULES=y\n# CONFIG_{option} is not set\n"
        has(build(config=config, status=1), words)


def test_a_source_that_was_built_in_place_is_cleaned_as_a_copy():
    source, folder = guest.scratch(), guest.scratch()
    for name in ("init/Kconfig", "arch/arm/kernel/module.c", ".config"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    (source / "Makefile").write_text("mrproper: ; rm .config\n"
                                     "alldefconfig: ; @echo error in $(CURDIR) for $(BOARD); false")
    said = run("build", "--kdir", source, "--config", KERNEL / ".config", "--out", folder,
               "--cross-compile", "arm-linux-gnueabihf-", "BOARD=acme", status=1)
    has(said, f"could not be configured: error in {folder}/armstack-work/source for acme")
    assert (source / ".config").exists() and not (folder / "armstack-work/source/.config").exists()


def test_the_kernel_s_own_refusals_are_explained():
    guest.need_module()
    image = THEIRS.read_bytes()
    lacking = image.replace(b"printk\0", b"prantk\0")
    cases = {"magic": (image.replace(b"mod_unload ", b"preempt_rt "), "CONFIG_MODULE_UNLOAD is on"),
             "symbol": (lacking, "does not export these symbols: "),
             "cut": (image[:1000], "does not recognise the module")}
    if HAS_CHECKSUMS:
        at = image.index(b"module_layout\0\0\0") - 1
        cases["checksum"] = (image[:at] + bytes([image[at] ^ 1]) + image[at + 1:],
                             "symbols differ: module_layout.")
    root = guest.scratch()
    for name, (content, _) in cases.items():
        (root / f"{name}.ko").write_bytes(content)
    result = guest.run(
        "fails() { n=$1; shift; dmesg -c >/dev/null; ! \"$@\" 2>/out/$n && dmesg >>/out/$n; }; " +
        "".join(f"fails {name} insmod /{name}.ko && " for name in cases) +
        "fails user su user -c 'insmod /armstack.ko' && insmod /armstack.ko && "
        "fails twice insmod /armstack.ko && rmmod armstack && "
        "echo 1 >/proc/sys/kernel/modules_disabled && fails disabled insmod /armstack.ko",
        icount=True, overlay=root)
    expected = {name: words for name, (_, words) in cases.items()}
    expected.update(user="It is not root", twice="loaded already", disabled="modules_disabled")
    for name, words in expected.items():
        assert words in run("explain", result.out / name), result.text(name)


tap.main()
