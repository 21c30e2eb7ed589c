# Prefix sums by one thread, and by a warp
source: rows.cu
problem: {rows: 1, columns: 30000, real: float64}
defines: {REAL: real}
parameters:
  WAY: [serial, parallel]
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: prefix_serial, block: 1, grid: rows, when: WAY == 'serial'}
  - {kernel: prefix_parallel, block: 32, grid: rows, when: WAY == 'parallel'}
verify:
  also_at: [{rows: 3, columns: 77}]
