# A weighted histogram
source: scatter_add.cu
problem: {n: 1000000, bin_count: 500, real: float32}
defines: {REAL: real, BINS: bin_count}
parameters:
  BLOCK: [256]
arguments:
  - {name: totals, type: float32, count: bin_count, role: out}
  - {name: weights, type: real, count: n}
  - {name: bins, type: int32, count: n, min: 0, max: bin_count}
  - {name: n, type: int32, value: n}
steps:
  - {memset: totals, value: 0}
  - {kernel: scatter_add, block: BLOCK, grid: "min(cdiv(n, BLOCK), 256)"}
verify:
  also_at: [{n: 3001}]
