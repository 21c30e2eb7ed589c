"""Turns a Kernel's keywords into the files of a space."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ._errors import InputError

SOURCE_EXTENSIONS = (".cu", ".cuh", ".ptx", ".cubin", ".h", ".hpp")


def _plain(value: Any) -> Any:
    """JSON, which is also YAML, for what json cannot write itself."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if hasattr(value, "__iter__"):
        return list(value)
    raise InputError(f"a space cannot hold {value!r}")


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, (str, os.PathLike)) or not hasattr(value, "__iter__") else list(value)


def settings(keys: dict[str, Any]) -> list[str]:
    """A space file's `problem` and `parameters` can be changed, as with --set, and its other keys cannot."""
    for key in keys.keys() - {"problem", "parameters"}:
        raise InputError(f"`{key}` cannot be given beside a space file", "put it in the file")
    changes = {**keys.get("problem", {}), **keys.get("parameters", {})}
    return [f"{name}={','.join(map(str, _as_list(values)))}" for name, values in changes.items()]


def files(keys: dict[str, Any]) -> tuple[str, list[str]]:
    """The space's folder, and the path and text of each file that is not on disk. The names of those have angle
    brackets, so that no real file is taken for a later version of them."""
    if "source" not in keys:
        raise InputError("a Kernel needs a space file, or `source` with the other keys of one")
    keys = dict(keys)
    name = keys.setdefault("name", str(keys.get("kernel", "kernel")).partition("<")[0].split("::")[-1].strip())
    stem = "<" + re.sub(r"\W", "_", str(name)) + ">"
    source, folder, held = os.fspath(keys["source"]), ".", []
    if "\n" not in source and source.endswith(SOURCE_EXTENSIONS) or isinstance(keys["source"], os.PathLike):
        folder, keys["source"] = os.path.dirname(source) or ".", os.path.basename(source)
    else:
        keys["source"] = f"{stem}.cu"
        held = [keys["source"], source.removeprefix("\ufeff").replace("\r\n", "\n")]
    if "include" in keys:
        keys["include"] = [p if os.path.isabs(p) else os.path.relpath(p, folder) for p in _as_list(keys["include"])]
    if not isinstance(keys.get("arguments"), (list, tuple)):
        keys.setdefault("outputs", [])
    if isinstance(keys.get("arguments"), Mapping):
        keys["arguments"] = [{"name": name, **entry} for name, entry in keys["arguments"].items()]
    lines = [
        f"{json.dumps(key)}: {json.dumps(keys[key], ensure_ascii=False, default=_plain)}\n" for key in sorted(keys)
    ]
    return folder, [f"{stem}.yaml", "".join(lines), *held]
