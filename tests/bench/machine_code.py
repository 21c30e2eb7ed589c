"""Reads the cubins in a compile cache, to tell which variants have the same machine code."""

import hashlib
import struct

CODE_AND_CONSTANTS = (".text.", ".nv.constant", ".nv.global.init")


def sections(cubin):
    """Gives the name and the content of each section of a 64-bit ELF file."""
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    entry_size, count, names_index = struct.unpack_from("<HHH", cubin, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", cubin, table + index * entry_size) for index in range(count)]
    names = cubin[headers[names_index][1] :]
    for name, offset, size in headers:
        yield names[name : names.index(b"\0", name)].decode(), cubin[offset : offset + size]


def digests_by_marker(folder, markers):
    """For each cubin that has one of the kernels named in `markers`, gives a digest of the rest of its code."""
    digests = {}
    for path in folder.rglob("*.image"):
        entry = path.read_bytes()
        start = entry.find(b"\x7fELF")
        if start < 0:
            continue
        code = {name: content for name, content in sections(entry[start:]) if name.startswith(CODE_AND_CONSTANTS)}
        for marker in markers & {name.removeprefix(".text.") for name in code}:
            rest = sorted(item for item in code.items() if not item[0].endswith(marker))
            digests[marker] = hashlib.sha256(repr(rest).encode()).digest()
    return digests
