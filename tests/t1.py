"""Arguments of T1 files."""


def vector(name, **more):
    return {
        "Name": name,
        "Type": "float",
        "MemoryType": "Vector",
        "Size": 1000,
        "FillType": "Constant",
        "FillValue": 0,
        **more,
    }


def scalar(name, value, kind="int32"):
    return {"Name": name, "Type": kind, "MemoryType": "Scalar", "FillValue": value}
