{
  "source": "kernels.cu",
  "kernel": "simple",
  "compiler": "nvcc",
  "problem": {"n": 64},
  "launch": {"block": 32, "grid": 2},
  "arguments": [{"name": "out", "type": "float32", "count": "n", "role": "inout"}],
  "verify": {
    "reference": {"kernel": "simple", "block": 32, "grid": [2, 1], "shared": 16, "cluster": 2, "cooperative": false}
  }
}
