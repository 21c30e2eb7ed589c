# A sum with an atomic for each element, and by trees
source: sums.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [atomics, tree]
arguments:
  - {name: total, type: float32, count: 1, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {memset: total, value: 0}
  - {kernel: sum_atomics, block: 256, grid: "cdiv(n, 256)", when: WAY == 'atomics'}
  - {kernel: sum_tree, block: 256, grid: "min(cdiv(n, 256), 512)", when: WAY == 'tree'}
verify:
  also_at: [{n: 1001}]
