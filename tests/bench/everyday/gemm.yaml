# C = A B, in tiles
source: gemm.cu
problem: {m: 256, n: 384, k: 2048, real: float32}
defines: {REAL: real}
parameters:
  TILE: [16]
kernel: gemm
launch: {block: "TILE, TILE", grid: "cdiv(n, TILE), cdiv(m, TILE)"}
arguments:
  - {name: c, type: real, count: m * n, role: out}
  - {name: a, type: real, count: m * k}
  - {name: b, type: real, count: k * n}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}
verify:
  also_at: [{m: 37, n: 45, k: 83}, {m: 5, n: 3, k: 7}]
