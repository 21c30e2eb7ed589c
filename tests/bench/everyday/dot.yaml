# A dot product, summed in float and then rounded
source: dot.cu
problem: {n: 100000, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
  ITEMS: [4]
arguments:
  - {name: out, type: real, count: 1, role: out}
  - {name: total, type: float32, count: 1, role: scratch}
  - {name: x, type: real, count: n}
  - {name: y, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: dot, block: BLOCK, grid: "cdiv(n, BLOCK * ITEMS)", arguments: [total, x, y, n]}
  - {kernel: round_total, block: 1, grid: 1, arguments: [out, total]}
verify:
  also_at: [{n: 1301}]
