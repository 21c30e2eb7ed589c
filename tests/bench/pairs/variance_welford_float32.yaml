# Each row's variance in two passes, and by Welford's method
source: rows.cu
problem: {rows: 256, columns: 4096, real: float32}
defines: {REAL: real}
parameters:
  WAY: [two_pass, welford]
arguments:
  - {name: out, type: real, count: rows, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: "variance<false>", block: 32, grid: rows, when: WAY == 'two_pass'}
  - {kernel: "variance<true>", block: 32, grid: rows, when: WAY == 'welford'}
verify:
  also_at: [{rows: 3, columns: 77}]
