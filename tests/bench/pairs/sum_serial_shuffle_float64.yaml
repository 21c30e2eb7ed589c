# A sum by one thread, and by shuffles
source: sums.cu
problem: {n: 100003, real: float64}
defines: {REAL: real}
parameters:
  WAY: [serial, shuffle]
arguments:
  - {name: total, type: float64, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0, when: WAY == 'shuffle'}
  - {kernel: sum_serial, block: 1, grid: 1, when: WAY == 'serial'}
  - {kernel: "sum_shuffle<wide>", block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'shuffle'}
verify:
  also_at: [{n: 1001}]
