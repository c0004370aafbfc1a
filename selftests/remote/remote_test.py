#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""check and record from the host: with OpenSSH and dropbear, and with a stand-in for an old adb."""

import json
import os
import signal
import subprocess

import guest
import tap
from device import Device
from recordings import ARMSTACK, once

MODULE = ["--module", guest.ROOT / "armstack.ko"]
FREEZES = "/usr/bin/freezes"
SSH = ["--ssh", "cable"]


@once
def device():
    guest.need_module()
    if not guest.kernel_has("SMSC911X"):
        raise tap.Skip("the guest has no network card")
    return Device()


class Desk:
    """A folder on the host, with a cache of its own."""

    def __init__(self, devices="phone\\tdevice", user="root"):
        self.folder = guest.scratch()
        self.environment = {
            **os.environ, "PATH": f"{device().home}:{os.environ['PATH']}", "ADB_DEVICES": devices,
            "ADB_USER": user, "XDG_CACHE_HOME": str(self.folder / "cache"), "ANDROID_SERIAL": ""}

    def start(self, *words):
        return subprocess.Popen([ARMSTACK, *words], cwd=self.folder, env=self.environment,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                errors="surrogateescape", start_new_session=True)

    def finish(self, process, status=0):
        self.out, self.messages = process.communicate(timeout=200)
        assert process.returncode == status, (process.returncode, self.messages)
        return self.messages

    def run(self, *words, status=0):
        return self.finish(self.start(*words), status)

    def assert_named(self, function, name="perf.data"):
        self.run("report", "-i", name, "--format", "folded")
        assert f";{function}" in self.out and ";__libc_start_main;" in self.out, self.out
        assert "not found" not in self.messages and "unfinished" not in self.messages


def start_busy(desk, *options):
    process = desk.start("record", *options, *MODULE, "--", FREEZES, "busy")
    device().wait_until("pidof freezes && sleep 1")
    return process


def test_two_commands_give_named_stacks():
    for link in (SSH, ["--adb"]):
        desk = Desk()
        desk.run("record", *link, *MODULE, "--", FREEZES, "known")
        assert "first_lock" in desk.out and "source: module" in desk.messages
        desk.assert_named("take")
        cached = {path.name for path in desk.folder.glob("cache/armstack/*/*")}
        assert cached - {"ld-linux-armhf.so.3", "libgcc_s.so.1"} == {"freezes", "libc.so.6"}, cached
        device().shell("rm '/tmp/data base'")
        device().assert_clean()


def test_arguments_and_status_arrive_as_they_are():
    words = ["", "a b", "'\"$HOME`id`*;\\", "=\n\r\x03\x04\x11\x13\x7f", "@@Q", "é" * 3000, "--adb"]
    for link in (SSH, ["--adb=phone"]):
        desk = Desk()
        process = desk.start("record", *link, *MODULE, "-o", "my file", "--", "/bin/sh", "-c",
                             'printf "%s|" "$@" | /bin/busybox base64; exit 7', "sh", *words)
        desk.finish(process, status=7)
        decoded = subprocess.run(["base64", "-d"], input=desk.out.encode(), capture_output=True)
        assert decoded.stdout.decode() == "".join(f"{word}|" for word in words)
        desk.run("report", "-i", "my file")
    device().assert_clean()


def test_check():
    desk = Desk()
    desk.run("check", *SSH, *MODULE, "--json")
    assert json.loads(desk.out)["source"] == "module"
    device().assert_clean()


def test_ctrl_c_ends_the_recording_and_brings_it():
    for link in (SSH, ["--adb"]):
        desk = Desk()
        process = start_busy(desk, *link)
        os.killpg(process.pid, signal.SIGINT)
        desk.finish(process)
        desk.assert_named("stay_on_cpu")
        device().assert_clean()


def test_dropped_link_loses_nothing():
    for link, silently in ((["--adb"], False), (SSH, True)):
        desk = Desk()
        process = start_busy(desk, *link)
        device().cable.pull(silently)
        assert "--fetch" in desk.finish(process, status=1)
        device().wait_until("! ps | grep -q '[a]rmstack\\|[f]reezes' && ! grep . /proc/modules")
        assert not list(desk.folder.iterdir())
        desk.run("record", *link, "--fetch")
        desk.assert_named("stay_on_cpu")
        device().assert_clean()
    assert "no recording was left" in desk.run("record", *SSH, "--fetch", status=1)


def test_flight_recorder_sends_each_file_as_it_is_saved():
    desk = Desk()
    process = start_busy(desk, *SSH, "--last", "1")
    process.send_signal(signal.SIGUSR2)
    assert any("fetched perf.data.1" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    desk.finish(process)
    for name in ("perf.data.1", "perf.data"):
        desk.assert_named("stay_on_cpu", name)
    device().assert_clean()


def test_detached_recorder_goes_on_until_it_is_fetched():
    desk = Desk()
    desk.run("record", "--adb", *MODULE, "--detach", "--when-wait", "300", "--", FREEZES,
             "deadlock")
    device().wait_until("ls /tmp/*/perf.data.1 && pidof freezes")
    desk.run("record", "--adb", "--fetch")
    desk.run("report", "-i", "perf.data.1")
    assert "Deadlock: " in desk.out and (desk.folder / "perf.data").exists()
    device().assert_clean()


def test_no_device_or_two():
    for devices, link, cure in [
            ("", "--adb", "turn on USB debugging"),
            ("one\\tdevice\\ntwo\\tdevice", "--adb", "--adb=SERIAL one of one, two"),
            ("one\\tdevice", "--adb=two", "--adb=SERIAL one of one"),
            ("one\\tunauthorized", "--adb", "accept the prompt"),
            ("", "--ssh=nowhere", "Check that 'ssh nowhere true' works")]:
        for command in (["check"], ["record", "-a"]):
            assert cure in Desk(devices).run(*command, link, status=1)


def test_root_comes_from_su_or_is_asked_for():
    desk = Desk(user="shell")
    assert "adb root" in desk.run("record", "--adb", *MODULE, "-a", "-d", "1", status=1)
    device().assert_clean()
    device().shell("cp /android-su /few/su && chmod 4755 /few/su")
    assert "source: module" in desk.run("record", "--adb", *MODULE, "-a", "-d", "1")
    device().shell("rm /few/su")
    device().assert_clean()


def test_folder_that_cannot_be_used():
    for link in (SSH, ["--adb"]):
        for folder, cause in (("/full", "is full"), ("/noexec", "noexec"),
                              ("/absent", "no folder")):
            messages = Desk().run("record", *link, "--device-dir", folder, "-a", status=1)
            assert cause in messages and "--device-dir" in messages, messages
    device().assert_clean()


def test_upload_that_ends_in_silence_is_tried_again():
    desk = Desk()
    (desk.folder / "drop.1").touch()
    desk.run("check", *SSH, *MODULE)
    assert not (desk.folder / "drop.1").exists()
    for name in ("drop.1", "drop.2"):
        (desk.folder / name).touch()
    assert "the link closed without a message" in desk.run("check", *SSH, *MODULE, status=1)
    device().assert_clean()


def test_module_for_another_kernel():
    desk = Desk()
    (desk.folder / "other.ko").write_bytes(b"\x7fELF" + bytes(1000))
    assert "armstack-module" in desk.run("record", *SSH, "--module", "other.ko", "-a", status=1)
    device().assert_clean()


def test_guest_ends_with_no_kernel_trouble():
    device().shell("touch /stop", check=False)
    assert device().qemu.wait(timeout=100) == 0


tap.main()
