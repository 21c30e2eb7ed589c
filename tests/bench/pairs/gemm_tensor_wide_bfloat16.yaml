# A matrix product with a float result, by scalar loops and by tensor cores
source: products.cu
problem: {m: 128, n: 128, k: 16384, result: float32, real: bfloat16}
defines: {REAL: real, RESULT: result}
parameters:
  WAY: [scalar, tensor]
arguments:
  - {name: c, type: result, count: m * n, role: out}
  - {name: a, type: real, count: m * k}
  - {name: b, type: real, count: k * n}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}
steps:
  - {kernel: "product_scalar<wide>", block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'scalar'}
  - {kernel: product_tensor, block: 32, grid: "n // 16, m // 16", when: WAY == 'tensor'}
verify:
  also_at: [{m: 16, n: 48, k: 80}]
