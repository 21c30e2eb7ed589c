# Normalises rows in place, with moments in two passes and by Welford's method
source: rows.cu
problem: {rows: 256, columns: 2048, real: float16}
defines: {REAL: real}
parameters:
  WAY: [two_pass, welford]
arguments:
  - {name: x, type: real, count: rows * columns, role: inout}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: "standardise<false>", block: 32, grid: rows, when: WAY == 'two_pass'}
  - {kernel: "standardise<true>", block: 32, grid: rows, when: WAY == 'welford'}
verify:
  also_at: [{rows: 3, columns: 77}]
