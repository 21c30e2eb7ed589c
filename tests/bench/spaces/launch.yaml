source: launch.cu
kernel: launch
problem: {n: 16777216}
parameters:
  block_size_x: "[32 * i for i in range(1, 33)]"
  blocks: "[528 * i for i in range(1, 21)]"
launch:
  block: block_size_x
  grid: blocks
arguments:
  - {name: out, type: float32, count: n, role: out}
  - {name: in, type: float32, count: n}
  - {name: n, type: int32, value: n}
