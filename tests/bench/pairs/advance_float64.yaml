# A small step on a large state, in place: stage by stage, and with the stages added up first
source: physics.cu
problem: {n: 500000, real: float64}
defines: {REAL: real}
parameters:
  WAY: [each_stage, sum_first]
arguments:
  - {name: state, type: real, count: n, role: inout, min: 280, max: 320}
  - {name: slopes, type: real, count: 4 * n}
  - {name: step, type: real, value: 0.01}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "advance<false>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'each_stage'}
  - {kernel: "advance<true>", block: 256, grid: "cdiv(n, 256)", when: WAY == 'sum_first'}
verify:
  also_at: [{n: 1001}]
