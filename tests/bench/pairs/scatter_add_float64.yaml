# A weighted histogram, with atomics in global and in shared memory
source: scatter.cu
problem: {n: 1000000, real: float64}
defines: {REAL: real}
parameters:
  WAY: [direct, staged]
arguments:
  - {name: totals, type: real, count: 256, role: out}
  - {name: weights, type: real, count: n}
  - {name: bins, type: int32, count: n, min: 0, max: 256}
  - {name: n, type: int32, value: n}
steps:
  - {memset: totals, value: 0}
  - {kernel: scatter_global, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'direct'}
  - {kernel: scatter_shared, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'staged'}
verify:
  also_at: [{n: 3001}]
