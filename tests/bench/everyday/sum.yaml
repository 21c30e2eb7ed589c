# The sum of an array, as a float
source: sum.cu
problem: {n: 2**22, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: sum, block: BLOCK, grid: "min(cdiv(n, BLOCK), 512)"}
verify:
  also_at: [{n: 1001}]
