# The inclusive prefix sum of each row
source: prefix_sum.cu
problem: {rows: 256, columns: 5000, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
kernel: prefix_sum
launch: {block: BLOCK, grid: rows}
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
verify:
  also_at: [{rows: 3, columns: 601}, {rows: 2, columns: 513}]
