# A matrix times a vector, with a thread and with a warp for each row
source: products.cu
problem: {m: 1024, n: 1, k: 4096, result: bfloat16, real: bfloat16}
defines: {REAL: real, RESULT: result}
parameters:
  WAY: [scalar, warp]
arguments:
  - {name: c, type: result, count: m * n, role: out}
  - {name: a, type: real, count: m * k}
  - {name: b, type: real, count: k * n}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}
steps:
  - {kernel: "product_scalar<wide>", block: 128, grid: "cdiv(m * n, 128)", when: WAY == 'scalar'}
  - {kernel: product_warp, block: 32, grid: m * n, when: WAY == 'warp'}
verify:
  also_at: [{m: 7, k: 101}]
