# The softmax of each row
source: softmax.cu
problem: {rows: 512, columns: 2000, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
kernel: softmax
launch: {block: BLOCK, grid: rows}
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
verify:
  also_at: [{rows: 7, columns: 301}]
