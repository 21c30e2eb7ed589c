source: cheap.cu
kernel: cheap
problem: {n: 4096}
parameters:
  block_size_x: [32, 16, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256]
  block_size_y: [4, 1, 2, 3, 6, 8, 12, 16]
  tile_x: [1, 2, 3]
  tile_y: [1, 2, 4]
constraints:
  - 64 <= block_size_x * block_size_y <= 1024
launch:
  block: block_size_x, block_size_y
  grid: cdiv(n, block_size_x * tile_x), cdiv(n, block_size_y * tile_y)
arguments:
  - {name: out, type: float32, count: n * n, role: out}
  - {name: in, type: float32, count: n * n}
  - {name: n, type: int32, value: n}
