# SPDX-License-Identifier: GPL-2.0
"""A guest that runs dropbear, and a host whose ssh and adb lead only there."""

import atexit
import os
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import guest

DROPBEAR = Path(os.environ["CACHE"], "armel" if guest.BOARD == "armv5" else "armhf", "dropbear")

# Logins get a PATH with no more tools than an old phone has.
BOOT = """
ip address add 10.0.2.15/24 dev eth0 && ip link set eth0 up || exit
chmod 700 /.ssh
mkdir /few /full /noexec
for tool in cat chmod rm; do ln -s /bin/busybox /few/$tool; done
mount -t tmpfs -o size=64k full /full && mount -t tmpfs -o noexec noexec /noexec || exit
dropbearkey -t ed25519 -f /host-key >/dev/null && dropbear -r /host-key -s || exit
while [ ! -e /stop ]; do sleep 0.2; done
"""

# Each file named drop.* makes one upload end as when the shared connection is lost.
SSH = """#!/bin/bash
for drop in drop.*; do
    [[ ! -e $drop || {last} != "cat >"* ]] || {{ rm "$drop"; exit 255; }}
done
set -- "${{@:1:$#-1}}" "$([[ " $* " == *" -O "* ]] || echo "PATH=/few; "){last}"
exec {ssh} -F {config} "$@"
"""

# As with an adbd from before Android 7: a terminal, no exit status and no exec-out.
ADB = """#!/bin/bash
[ "$1" != -s ] || shift 2
case $1 in
devices) printf "List of devices attached\\n$ADB_DEVICES\\n" ;;
push) {ssh} -F {config} "$ADB_USER@cable" "cat >'$3'" <"$2" ;;
shell) {ssh} -F {config} -q -tt -e none "$ADB_USER@cable" "PATH=/few; $2"; exit 0 ;;
*) echo "error: closed" >&2; exit 1 ;;
esac
"""


class Cable:
    """Leads from one port of 127.0.0.1 to the guest's, until it is pulled."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.ends, self.dead = self.listener.getsockname()[1], [], set()
        threading.Thread(target=self.accept, args=[port], daemon=True).start()

    def accept(self, port):
        while True:
            pair = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            self.ends += pair
            for ends in (pair, pair[::-1]):
                threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        try:
            while data := source.recv(65536):
                if source not in self.dead:
                    sink.sendall(data)
            if source not in self.dead:
                sink.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    def pull(self, silently):
        self.dead.update(self.ends if silently else [])
        for end in [] if silently else self.ends:
            try:
                end.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass


class Device:
    def __init__(self):
        self.home, root = guest.scratch(), guest.scratch()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.cable = Cable(port)
        self.write_tools(port)
        self.fill(root)
        self.qemu = subprocess.Popen(
            [os.environ["RUN_GUEST"], BOOT], env={**os.environ, "IN": str(root),
                                                  "FORWARD": f"{port}:22", "TIMEOUT": "1200"})
        atexit.register(self.qemu.terminate)
        deadline = time.monotonic() + 200
        while self.shell("true", check=False) is None:
            assert self.qemu.poll() is None and time.monotonic() < deadline, "no sshd in the guest"
            time.sleep(0.5)

    def write_tools(self, port):
        key, config = self.home / "key", self.home / "config"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        config.write_text(f"""
            Host cable
                Port {self.cable.port}
            Host nowhere
                ProxyCommand false
            Host *
                HostName 127.0.0.1
                Port {port}
                User root
                IdentityFile {key}
                IdentityAgent none
                StrictHostKeyChecking no
                UserKnownHostsFile /dev/null
                KexAlgorithms curve25519-sha256
                ConnectTimeout 30
                BatchMode yes
                LogLevel ERROR
            """)
        self.ssh = [shutil.which("ssh"), "-F", config]
        for name, script in (("ssh", SSH), ("adb", ADB)):
            text = script.format(ssh=self.ssh[0], config=config, last="${!#}")
            (self.home / name).write_text(text)
            (self.home / name).chmod(0o755)

    def fill(self, root):
        for library in [*DROPBEAR.glob("lib/*/lib*.so*"), *DROPBEAR.glob("usr/lib/*/lib*.so*")]:
            if library.name.startswith(("libtom", "libgmp", "libz.", "libcrypt.")):
                (root / "usr/lib").mkdir(parents=True, exist_ok=True)
                shutil.copy(library, root / "usr/lib")
        for folder in ("usr/bin", ".ssh", "home/.ssh", "etc"):
            (root / folder).mkdir(parents=True)
        for program in (DROPBEAR / "usr/sbin/dropbear", DROPBEAR / "usr/bin/dropbearkey",
                        guest.TESTS_ROOT / "kselftest/record/freezes"):
            shutil.copy(program, root / "usr/bin")
        shutil.copy(guest.BUILD / "remote/su", root / "android-su")
        for folder in (".ssh", "home/.ssh"):
            shutil.copy(self.home / "key.pub", root / folder / "authorized_keys")
        (root / "etc/passwd").write_text("root::0:0::/:/bin/sh\nshell::2000:2000::/home:/bin/sh\n")
        root.chmod(0o755)

    def shell(self, command, check=True):
        """As root, with every tool, and not through the cable."""
        done = subprocess.run([*self.ssh, "direct", command], capture_output=True, text=True,
                              stdin=subprocess.DEVNULL)
        assert not check or done.returncode == 0, done.stderr
        return None if done.returncode else done.stdout

    def wait_until(self, command):
        self.shell(f"for i in $(seq 600); do ({command}) && exit; sleep 0.1; done; exit 1")

    def assert_clean(self):
        self.wait_until("! ps | grep -q '[a]rmstack\\|[f]reezes'")
        assert self.shell("find /tmp /full /noexec -mindepth 1; cat /proc/modules") == ""
