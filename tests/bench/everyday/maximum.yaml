# The largest element of an array, in two steps
source: maximum.cu
problem: {n: 3000000, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
arguments:
  - {name: out, type: real, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
  - {name: blocks, type: int32, value: &blocks "min(cdiv(n, BLOCK), 512)"}
  - {name: partial, type: real, count: *blocks, role: scratch}
steps:
  - {name: first, kernel: maximum, block: BLOCK, grid: *blocks, arguments: [partial, x, n]}
  - {name: second, kernel: maximum, block: BLOCK, grid: 1, arguments: [out, partial, blocks]}
verify:
  also_at: [{n: 1001}]
