# SPDX-License-Identifier: GPL-2.0
"""Makes recordings from docs/format.md alone, so that it shares no mistake with the reader."""

import struct

MS = 1000000
EPOCH = 5000 * MS
KERNEL, USER, LABEL = 2**64 - 128, 2**64 - 512, 2**32
WAITS = "none runnable lock io fault sleep poll ipc child other".split()
START, PROGRESS, NOTICE, FORMAT, SPAN, WAKER, OPEN_WAIT, DEFINE_LABEL, MARKER, CHECKSUM = range(
    0x61730000, 0x6173000a)
FILE_PATH, FILE_BYTES, JIT_FILE, TRIGGER = range(0x6173000a, 0x6173000e)
AWAITS = "unknown mutex condition join file-lock input output file".split()
SAMPLE_TYPE, ADDR, RAW = 0x101a7, 0x8, 0x400


def trace_format(*fields):
    return "format:\n" + "".join(
        f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
        for declaration, offset, size, signed in [("int common_pid", 4, 4, 1), *fields])


FORMATS = {
    "armstack:cow": trace_format(("unsigned long address", 8, 4, 0), ("u8 anon", 12, 1, 0),
                                 ("u8 remote", 13, 1, 0)),
    "armstack:page_fault": trace_format(("u64 duration", 8, 8, 0),
                                        ("unsigned long address", 16, 4, 0),
                                        ("u8 write", 20, 1, 0), ("u8 outcome", 21, 1, 0)),
    "block:io": trace_format(("int delta", 8, 4, 1), ("unsigned int bytes", 12, 4, 0),
                             ("char comm[8]", 16, 8, 1), ("__data_loc char[] path", 24, 4, 1)),
}


def cow(address, remote=0):
    return struct.pack("<8xIBB", address, 1, remote)


def fault(duration, address, outcome):
    return struct.pack("<8xQIBB", duration, address, 1, outcome)


def block_io(delta, size, comm, path):
    return struct.pack("<8xiI8sHH", delta, size, comm, 28, len(path) + 1) + path + b"\0"


def pad(data):
    return data + bytes(-len(data) % 8)


def string(text):
    return pad((text.encode() if isinstance(text, str) else text) + b"\0")


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def compressed(data, claimed=None):
    """One zstd frame of one raw block, and a skippable frame as padding (RFC 8878)."""
    frame = struct.pack("<IBI", 0xfd2fb528, 0xa0, len(data) if claimed is None else claimed)
    frame += (len(data) << 3 | 1).to_bytes(3, "little") + data
    return record(81, pad(frame + struct.pack("<II", 0x184d2a50, -len(frame) % 8)))


def chain(user, kernel):
    """Both lists are outermost first, as folded lines are."""
    words = ([KERNEL, *kernel[::-1]] if kernel else []) + ([USER, *user[::-1]] if user else [])
    return len(words), struct.pack(f"<{len(words)}Q", *words)


def ids(who):
    """A thread is (pid, tid), or one number for both."""
    return who if isinstance(who, tuple) else (who, who)


def clock(milliseconds):
    return EPOCH + round(milliseconds * MS)


def file_fields(program, size=0, offset=0, length=0, flags=0):
    return struct.pack("<B20s3x5I4x", len(program.build_id), program.build_id, program.checksum,
                       size, offset, length, flags)


def with_checksums(preamble, records, every):
    """The records, with a checksum in each PROGRESS and after every few others."""
    data, summed = b"", preamble
    for number, piece in enumerate(records, 1):
        is_progress = piece[:4] + piece[8:16] == struct.pack("<IQ", 78, PROGRESS)
        if not is_progress and number % every:
            data, summed = data + piece, summed + piece
            continue
        piece = piece if is_progress else piece + record(78, struct.pack("<QQQ", CHECKSUM, 1, 0))
        total = 0
        for word, in struct.iter_unpack("<I", summed + piece[:-4]):
            total = ((total >> 7 | total << 25) + word) % 2**32
        data, summed = data + piece[:-4] + struct.pack("<I", total or 1), b""
    return data


class Recording:
    """Times are milliseconds since the start."""

    def __init__(self, *events, command="app", version=1):
        self.events = events or ("cpu-clock", "context-switches")
        self.records = []
        self.end = 0
        self.labels = {}
        self.own(START, struct.pack("<IIQQ", version, 4096, EPOCH, 10**18) + string(command))
        for number, name in enumerate(self.events, 1):
            self.own(2, string(name), number)
            if name in FORMATS:
                self.own(FORMAT, string(FORMATS[name]), number)

    def own(self, kind, body, event=1):
        self.records.append(record(78, struct.pack("<QQ", kind, event) + pad(body)))

    def stamped(self, kind, body, who, time, misc=0):
        self.end = max(self.end, time)
        stamp = struct.pack("<IIQQQ", *ids(who), clock(time), 0, 1)
        self.records.append(record(kind, body + stamp, misc))

    def comm(self, who, name, time=0, is_exec=False):
        self.stamped(3, struct.pack("<II", *ids(who)) + string(name), who, time, is_exec << 13)

    def fork(self, who, parent, time, kind=7):
        (pid, tid), (ppid, ptid) = ids(who), ids(parent)
        self.stamped(kind, struct.pack("<IIIIQ", pid, ppid, tid, ptid, clock(time)), who, time)

    def exit(self, who, time):
        self.fork(who, 1, time, kind=4)

    def map(self, who, start, size, path, time=0, offset=0, build_id=b"", checksum=0, data=False):
        identity = struct.pack("<B3x20s", len(build_id), build_id) if build_id else struct.pack(
            "<QQQ", 0, checksum, 0x61726d737461636b if checksum else 0)
        body = struct.pack("<IIQQQ", *ids(who), start, size, offset) + identity + bytes(8)
        self.stamped(10, body + string(path), who, time, 2 | data << 13 | bool(build_id) << 14)

    def lost(self, count, time):
        self.stamped(2, struct.pack("<QQ", 1, count), 0, time)

    def kernel_symbol(self, start, name, time=0):
        self.stamped(17, struct.pack("<QII", start, 0x100, 0) + string(name), 0, time, 1)

    def label(self, who, number, name):
        self.own(DEFINE_LABEL, struct.pack("<II", ids(who)[0], number) + string(name))
        return LABEL + number

    def frames(self, who, frames):
        """A name stands for a label, which spares a test from making an ELF file."""
        for frame in frames:
            key = ids(who)[0], frame
            if not isinstance(frame, int) and key not in self.labels:
                self.labels[key] = self.label(who, len(self.labels), frame)
            yield self.labels.get(key, frame)

    def sample_record(self, event, who, time, user, kernel=(), period=1, stop=0, address=0,
                      raw=None, wait="none", runnable=0, flags=0, awaits="unknown", holder=0,
                      nice=(-121, -121), on=None):
        self.end = max(self.end, time)
        count, words = chain(list(self.frames(who, user)), kernel)
        body = struct.pack("<QQIIQ", self.events.index(event) + 1, 0, *ids(who), clock(time))
        if event == "page-faults":
            body += struct.pack("<Q", address)
        body += struct.pack("<QQQ", 0, period, count) + words
        if raw is not None:
            raw += bytes((4 - len(raw)) % 8)
            body += struct.pack("<I", len(raw)) + raw
        body += struct.pack("<6BH", stop, WAITS.index(wait), flags, AWAITS.index(awaits),
                            121 + nice[0], 121 + nice[1], holder)
        if wait != "none":
            body += struct.pack("<Q", round(runnable * MS))
        if on:
            body += struct.pack("<II", 1, on) if isinstance(on, int) else struct.pack(
                "<II", 2, 0) + string(on)
        return record(9, body)

    def sample(self, *args, **options):
        self.records.append(self.sample_record(*args, **options))

    def cpu(self, who, time, user, **options):
        self.sample("cpu-clock", who, time, user, period=MS, **options)

    def wait(self, who, start, end, user, reason, still_open=False, **options):
        sample = self.sample_record("context-switches", who, end, user, wait=reason,
                                    period=clock(end) - clock(start), **options)
        if still_open:
            self.own(OPEN_WAIT, sample)
        else:
            self.records.append(sample)

    def span(self, who, start, end, starting=False):
        self.end = max(self.end, end)
        self.own(SPAN, struct.pack("<IIQQII", *ids(who), clock(start), clock(end), 0, starting))

    def waker(self, woken, who, time, user, kernel=()):
        count, words = chain(list(self.frames(who, user)), kernel)
        self.own(WAKER, struct.pack("<QIIIBBH", clock(time), ids(woken)[1], *ids(who), 0, not who,
                                    count) + words)

    def marker(self, who, start, end, name):
        self.end = max(self.end, end)
        self.own(MARKER, struct.pack("<IIQQ", *ids(who), clock(start), clock(end)) + string(name))

    def trigger(self, who, time, threshold):
        self.own(TRIGGER, struct.pack("<IIQQ", *ids(who), clock(time), threshold * MS))

    def notice(self, text):
        self.own(NOTICE, string(text))

    def file_path(self, program, path):
        self.own(FILE_PATH, file_fields(program) + string(path))

    def file_bytes(self, program, content, flags=0):
        """In pieces, with the first one last."""
        for offset in reversed(range(0, len(content), 1001)):
            piece = content[offset:offset + 1001]
            self.own(FILE_BYTES,
                     file_fields(program, len(content), offset, len(piece), flags) + piece)

    def jit_file(self, pid, content, since, until, offset=0, is_dump=False):
        """CLOCK_MONOTONIC is at 0 when the recording starts."""
        self.own(JIT_FILE, struct.pack("<4I3Q", pid, is_dump, offset, len(content), clock(since),
                                       clock(until), until * MS) + content)

    def progress(self, time, finished=False):
        self.own(PROGRESS, struct.pack("<QQ", clock(time), finished))

    def compress(self, every):
        """Puts each run of that many records, after the first, into a compressed one."""
        start, *rest = self.records
        self.records = [start[:24] + struct.pack("<I", 2) + start[28:]] + [
            compressed(b"".join(rest[at:at + every])) for at in range(0, len(rest), every)]
        return self

    def attributes(self):
        for name in self.events:
            extra = RAW if name in FORMATS else ADDR if name == "page-faults" else 0
            yield struct.pack("<IIQQQ64x", 2 if name in FORMATS else 1, 96, 0, 1,
                              SAMPLE_TYPE | extra)

    def bytes(self, stream=False, finished=True, checksum_every=0):
        records = self.records + finished * [
            record(78, struct.pack("<QQQQ", PROGRESS, 1, clock(self.end), 1))]
        attrs = b"".join(
            record(64, attr + struct.pack("<Q", number)) if stream else attr + bytes(16)
            for number, attr in enumerate(self.attributes(), 1))
        data = b"".join(records)
        if checksum_every:
            data = with_checksums(attrs, records, checksum_every)
        if stream:
            return b"PERFILE2" + struct.pack("<Q", 16) + attrs + data
        return struct.pack("<8s6Q48x", b"PERFILE2", 104, 112, 104, len(attrs), 104 + len(attrs),
                           len(data) if finished else 0) + attrs + data
