# A long sum by trees, and by shuffles
source: sums.cu
problem: {n: 2**22, real: float32}
defines: {REAL: real}
parameters:
  WAY: [tree, shuffle]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: sum_tree, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'tree'}
  - {kernel: "sum_shuffle<wide>", block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'shuffle'}
verify:
  also_at: [{n: 1001}]
