# A sum by one thread, and by trees
source: sums.cu
problem: {n: 100003, real: float32}
defines: {REAL: real}
parameters:
  WAY: [serial, tree]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0, when: WAY == 'tree'}
  - {kernel: sum_serial, block: 1, grid: 1, when: WAY == 'serial'}
  - {kernel: sum_tree, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'tree'}
verify:
  also_at: [{n: 1001}]
