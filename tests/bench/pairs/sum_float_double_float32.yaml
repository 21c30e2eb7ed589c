# A sum in one block, with float and with double accumulators
source: sums.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [in_float, in_double]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: "sum_shuffle<float>", block: 256, grid: 1, when: WAY == 'in_float'}
  - {kernel: "sum_shuffle<double>", block: 256, grid: 1, when: WAY == 'in_double'}
verify:
  also_at: [{n: 1001}]
