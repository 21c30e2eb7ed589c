# tanhf, and the same from __expf and __fdividef
source: pointwise.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
arguments:
  - {name: out, type: real, count: n, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "map<hyperbolic_tangent<false>>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'precise'}
  - {kernel: "map<hyperbolic_tangent<true>>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'fast'}
verify:
  also_at: [{n: 1001}]
