#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""A kernel that cannot have the module is refused by name, at build time and at load time."""

import os
import shutil
import subprocess
from pathlib import Path

import guest
import tap

SOURCE = Path(__file__).resolve().parents[2]
KERNEL = Path(os.environ["KERNEL"])


def make(*arguments):
    return subprocess.run(["make", *arguments], cwd=SOURCE, capture_output=True, text=True)


def kernel_without(option):
    kernel = guest.scratch()
    config = (KERNEL / ".config").read_text()
    (kernel / ".config").write_text(config.replace(f"\n{option}=y\n", "\n"))
    (kernel / "arch/arm/boot").mkdir(parents=True)
    (kernel / "arch/arm/boot/zImage").touch()
    return kernel


def test_make_names_the_missing_option():
    for option in ("CONFIG_MODULES", "CONFIG_KPROBES", "CONFIG_EVENT_TRACING"):
        build = guest.scratch()
        done = make(f"B={build}", f"KDIR={kernel_without(option)}", f"{build}/armstack.ko")
        assert done.returncode and option in done.stderr, done.stderr


def test_the_guest_goes_without_the_module_and_holds_the_reason():
    build = guest.scratch()
    done = make(f"B={build}", f"KDIR={kernel_without('CONFIG_KPROBES')}", "guest-module")
    assert not done.returncode, done.stderr
    assert not (build / "guest/armstack.ko").exists()
    assert "CONFIG_KPROBES" in (build / "guest/armstack.ko.missing").read_text()


def test_kbuild_names_the_missing_option():
    guest.need_module()
    copy = guest.scratch()
    shutil.copy(SOURCE / "Kbuild", copy)
    shutil.copytree(SOURCE / "module", copy / "module")
    done = make("-C", KERNEL, f"M={copy}", "ARCH=arm", "CROSS_COMPILE=arm-linux-gnueabihf-",
                "CONFIG_KPROBES=", "modules")
    assert done.returncode and "needs a kernel with CONFIG_KPROBES" in done.stderr, done.stderr


def test_loading_names_the_missing_function():
    guest.need_module()
    root = guest.scratch()
    image = (guest.ROOT / "armstack.ko").read_bytes()
    (root / "renamed.ko").write_bytes(image.replace(b"handle_mm_fault\0", b"handle_no_fault\0"))
    result = guest.run("! insmod /renamed.ko && dmesg && cp /sys/kernel/debug/kprobes/list /out",
                       icount=True, overlay=root)
    assert "armstack: this kernel lacks handle_no_fault" in result.stdout, result.stdout
    assert result.text("list") == ""


def test_dkms_has_the_project_s_version():
    version = make("-s", "--eval=version: ; @echo $(VERSION)", "version").stdout.strip()
    assert f'PACKAGE_VERSION="{version}"' in (SOURCE / "dkms.conf").read_text(), version


tap.main()
