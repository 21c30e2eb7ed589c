"""Compares gputune's machine code with that of plain nvcc."""

from bench.machine_code import sections


def kernels_in(cubin):
    """Each kernel's machine code, by its linked name."""
    return {name: code for name, code in sections(cubin) if name.startswith(".text.")}


def assert_built_as_by_nvcc(case, cubin, source, *flags):
    case.execute("nvcc", "-cubin", *flags, source, "-o", "plain.cubin")
    plain, own = kernels_in((case.folder / "plain.cubin").read_bytes()), kernels_in(cubin)
    case.assertTrue(plain)
    case.assertEqual([name for name in plain if own.get(name) != plain[name]], [])
