{
  "format": 1,
  "name": "arguments",
  "source": "kernels.cu",
  "kernel": "every_kind",
  "compiler": "nvrtc",
  "include": ["."],
  "problem": {"n": 64},
  "parameters": {"SALT": [1, 2]},
  "baseline": {"SALT": 2},
  "constraints": ["SALT > 0"],
  "defines": {"EXTRA": "n"},
  "options": ["-lineinfo", {"flag": "-maxrregcount=${32 * SALT}", "when": "SALT == 2"}],
  "launch": {"block": 32, "grid": [2, 1], "shared": 16, "cluster": 2, "cooperative": false},
  "buffers": [
    {"name": "pool", "type": "float32", "count": "n", "fill": "i % 7"},
    {
      "name": "unpassed_y",
      "type": "float32",
      "count": "n",
      "role": "out",
      "expect": "ones.npy",
      "rtol": 0.01,
      "atol": 0.01,
      "max_mismatches": 1
    },
    {"name": "unpassed_x", "type": "float32", "count": "n", "role": "in", "min": -1, "max": 1},
    {"name": "unpassed_planes", "type": "float32", "count": "n", "planes": 2, "fill": "random"},
    {"name": "unpassed_read", "file": "ones.npy"},
    {"name": "unpassed_copy", "same_as": "pool", "role": "inout"},
    {"name": "unpassed_table", "pointers": ["pool", {"name": "second", "into": "pool", "offset": 4}, 0]}
  ],
  "arguments": [
    {
      "name": "y",
      "type": "float32",
      "count": "n",
      "role": "out",
      "expect": "ones.npy",
      "rtol": 0.01,
      "atol": 0.01,
      "max_mismatches": 1
    },
    {"name": "x", "type": "float32", "count": "n", "role": "in", "min": -1, "max": 1},
    {"name": "planes", "type": "float32", "count": "n", "planes": 2, "fill": "random"},
    {"name": "read", "file": "ones.npy"},
    {"name": "copy", "same_as": "pool", "role": "inout"},
    {"name": "table", "pointers": ["pool", {"name": "second", "into": "pool", "offset": 4}, 0]},
    {"name": "inside", "into": "pool", "offset": 4},
    {"name": "n", "type": "int32", "value": "n"},
    {
      "name": "pair",
      "fields": [{"name": "a", "type": "int32", "value": 1}, {"name": "b", "type": "int32", "value": 2}]
    },
    {
      "name": "all",
      "fields": [
        {
          "name": "y",
          "type": "float32",
          "count": "n",
          "role": "out",
          "expect": "ones.npy",
          "rtol": 0.01,
          "atol": 0.01,
          "max_mismatches": 1
        },
        {"name": "x", "type": "float32", "count": "n", "role": "in", "min": -1, "max": 1},
        {"name": "planes", "type": "float32", "count": "n", "planes": 2, "fill": "random"},
        {"name": "read", "file": "ones.npy"},
        {"name": "copy", "same_as": "pool", "role": "inout"},
        {"name": "table", "pointers": ["pool", {"name": "second", "into": "pool", "offset": 4}, 0]},
        {"name": "inside", "into": "pool", "offset": 4},
        {"name": "n", "type": "int32", "value": "n"},
        {
          "name": "pair",
          "fields": [{"name": "a", "type": "int32", "value": 1}, {"name": "b", "type": "int32", "value": 2}]
        }
      ]
    },
    {"name": "work", "type": "uint8", "count": "SALT", "role": "scratch"}
  ],
  "symbols": [
    {
      "name": "symbol_y",
      "type": "float32",
      "count": "n",
      "role": "out",
      "expect": "ones.npy",
      "rtol": 0.01,
      "atol": 0.01,
      "max_mismatches": 1
    },
    {"name": "symbol_x", "type": "float32", "count": "n", "role": "in", "min": -1, "max": 1},
    {"name": "symbol_read", "file": "ones.npy"},
    {"name": "symbol_copy", "same_as": "pool", "role": "inout"},
    {"name": "symbol_table", "pointers": ["pool", {"name": "second", "into": "pool", "offset": 4}, 0]},
    {"name": "symbol_filled", "type": "float32", "count": 4, "fill": 1},
    {"name": "symbol_n", "type": "int32", "value": "n"},
    {
      "name": "symbol_nested",
      "fields": [
        {"name": "a", "type": "int32", "value": 1},
        {"name": "inner", "fields": [{"name": "b", "type": "int32", "value": 2}]}
      ]
    }
  ],
  "verify": {
    "reference": {
      "kernel": "simple",
      "source": "kernels.cu",
      "defines": {"OWN": 1},
      "arguments": ["y"],
      "launch": {"block": 32, "grid": [2, 1], "shared": 16, "cluster": 2, "cooperative": false}
    },
    "rtol": 0.01,
    "atol": 0.01,
    "max_mismatches": 0,
    "also_at": [{"n": 32}]
  },
  "work": {"bytes": "8 * n", "flops": "n"},
  "export": {"sizes": ["n"]}
}
