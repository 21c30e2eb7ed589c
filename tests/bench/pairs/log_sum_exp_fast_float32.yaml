# Each row's log-sum-exp with expf and logf, and with __expf and __logf
source: rows.cu
problem: {rows: 512, columns: 1000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
arguments:
  - {name: out, type: real, count: rows, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: "log_sum_exp<false>", block: 32, grid: rows, when: WAY == 'precise'}
  - {kernel: "log_sum_exp<true>", block: 32, grid: rows, when: WAY == 'fast'}
verify:
  also_at: [{rows: 3, columns: 77}]
