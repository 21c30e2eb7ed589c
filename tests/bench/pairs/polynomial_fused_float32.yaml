# A polynomial with separate multiplications and additions, and with fma
source: pointwise.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [separate, fused]
arguments:
  - {name: out, type: real, count: n, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "map<polynomial<false>>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'separate'}
  - {kernel: "map<polynomial<true>>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'fused'}
verify:
  also_at: [{n: 1001}]
