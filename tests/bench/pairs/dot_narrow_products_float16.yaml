# A dot product summed in float, with products in float and in half
source: sums.cu
problem: {n: 100000, real: float16}
defines: {REAL: real}
parameters:
  WAY: [fused, narrow]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: y, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: dot_fused, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'fused'}
  - {kernel: dot_narrow_products, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'narrow'}
verify:
  also_at: [{n: 1001}]
