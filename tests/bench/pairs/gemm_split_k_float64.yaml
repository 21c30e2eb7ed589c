# A matrix product in one run along k, and in 16 parts
source: products.cu
problem: {m: 128, n: 128, k: 8192, result: float64, real: float64}
defines: {REAL: real, RESULT: result}
parameters:
  WAY: [scalar, split]
arguments:
  - {name: c, type: result, count: m * n, role: out}
  - {name: a, type: real, count: m * k}
  - {name: b, type: real, count: k * n}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}
steps:
  - {memset: c, value: 0, when: WAY == 'split'}
  - {kernel: "product_scalar<wide>", block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'scalar'}
  - {kernel: product_split, block: 128, grid: "cdiv(m * n, 128), 16", when: WAY == 'split'}
verify:
  also_at: [{m: 7, n: 19, k: 101}]
