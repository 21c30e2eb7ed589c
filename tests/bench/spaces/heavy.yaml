source: heavy.cu
kernel: heavy
problem: {n: 1024}
parameters:
  block_size_x: [16, 8, 32]
  block_size_y: [16, 4, 8]
  tile_x: [4, 2, 8]
  tile_y: [4, 2, 8]
  depth: [16, 8]
  padding: [0, 1]
launch:
  block: block_size_x, block_size_y
  grid: n // (block_size_x * tile_x), n // (block_size_y * tile_y)
arguments:
  - {name: c, type: float32, count: n * n, role: out}
  - {name: a, type: float32, count: n * n}
  - {name: b, type: float32, count: n * n}
  - {name: n, type: int32, value: n}
