# A dot product with fma, and with a multiplication and an addition
source: sums.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [fused, separate]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: y, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: dot_fused, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'fused'}
  - {kernel: dot_separate, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'separate'}
verify:
  also_at: [{n: 1001}]
