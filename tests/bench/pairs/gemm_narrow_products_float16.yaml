# A matrix product summed in float, with products in float and in half
source: products.cu
problem: {m: 128, n: 128, k: 1024, result: float16, real: float16}
defines: {REAL: real, RESULT: result}
parameters:
  WAY: [scalar, narrow]
arguments:
  - {name: c, type: result, count: m * n, role: out}
  - {name: a, type: real, count: m * k}
  - {name: b, type: real, count: k * n}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}
steps:
  - {kernel: "product_scalar<wide>", block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'scalar'}
  - {kernel: product_narrow, block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'narrow'}
verify:
  also_at: [{m: 7, n: 19, k: 101}]
