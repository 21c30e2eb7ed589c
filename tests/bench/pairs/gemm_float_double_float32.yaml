# A matrix product with float and with double accumulators
source: products.cu
problem: {m: 128, n: 128, k: 4096, result: float32, real: float32}
defines: {REAL: real, RESULT: result}
parameters:
  WAY: [in_float, in_double]
arguments:
  - {name: c, type: result, count: m * n, role: out}
  - {name: a, type: real, count: m * k}
  - {name: b, type: real, count: k * n}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}
steps:
  - {kernel: "product_scalar<float>", block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'in_float'}
  - {kernel: "product_scalar<double>", block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'in_double'}
verify:
  also_at: [{m: 7, n: 19, k: 101}]
