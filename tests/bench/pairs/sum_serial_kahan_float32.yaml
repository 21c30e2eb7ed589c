# A sum by one thread, plain and compensated
source: sums.cu
problem: {n: 50000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [serial, kahan]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: sum_serial, block: 1, grid: 1, when: WAY == 'serial'}
  - {kernel: sum_kahan, block: 1, grid: 1, when: WAY == 'kahan'}
verify:
  also_at: [{n: 1001}]
