# logf and __logf
source: pointwise.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
arguments:
  - {name: out, type: real, count: n, role: out}
  - {name: x, type: real, count: n, min: 0, max: 1}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "map<logarithm<false>>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'precise'}
  - {kernel: "map<logarithm<true>>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'fast'}
verify:
  also_at: [{n: 1001}]
