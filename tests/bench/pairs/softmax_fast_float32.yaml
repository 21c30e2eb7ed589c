# Softmax with expf and division, and with __expf and __fdividef
source: rows.cu
problem: {rows: 256, columns: 1000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: "softmax_three_pass<false>", block: 32, grid: rows, when: WAY == 'precise'}
  - {kernel: "softmax_three_pass<true>", block: 32, grid: rows, when: WAY == 'fast'}
verify:
  also_at: [{rows: 3, columns: 77}]
