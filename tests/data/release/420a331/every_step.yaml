{
  "source": "kernels.cu",
  "problem": {"n": 64},
  "buffers": [{"name": "pool", "type": "float32", "count": "n", "fill": "i % 7"}],
  "arguments": [{"name": "out", "type": "float32", "count": "n", "role": "inout"}],
  "steps": [
    {"name": "clear", "when": "n > 0", "memset": "out", "value": 1},
    {
      "name": "flat",
      "when": "n > 0",
      "kernel": "simple",
      "source": "kernels.cu",
      "defines": {"OWN": 1},
      "arguments": ["out"],
      "block": 32,
      "grid": [2, 1],
      "shared": 16,
      "cluster": 2,
      "cooperative": false
    },
    {"kernel": "simple", "launch": {"block": 32, "grid": [2, 1], "shared": 16, "cluster": 2, "cooperative": false}},
    {
      "kernel": "own_arguments",
      "block": 1,
      "grid": 1,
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
        }
      ]
    }
  ],
  "setup": [
    {"name": "clear", "when": "n > 0", "memset": "out", "value": 1},
    {
      "name": "flat",
      "when": "n > 0",
      "kernel": "simple",
      "source": "kernels.cu",
      "defines": {"OWN": 1},
      "arguments": ["out"],
      "block": 32,
      "grid": [2, 1],
      "shared": 16,
      "cluster": 2,
      "cooperative": false
    },
    {"kernel": "simple", "launch": {"block": 32, "grid": [2, 1], "shared": 16, "cluster": 2, "cooperative": false}}
  ],
  "verify": {
    "reference": {
      "source": "kernels.cu",
      "steps": [
        {"name": "clear", "when": "n > 0", "memset": "out", "value": 1},
        {
          "name": "flat",
          "when": "n > 0",
          "kernel": "simple",
          "source": "kernels.cu",
          "defines": {"OWN": 1},
          "arguments": ["out"],
          "block": 32,
          "grid": [2, 1],
          "shared": 16,
          "cluster": 2,
          "cooperative": false
        },
        {
          "kernel": "simple",
          "launch": {"block": 32, "grid": [2, 1], "shared": 16, "cluster": 2, "cooperative": false}
        }
      ]
    }
  }
}
