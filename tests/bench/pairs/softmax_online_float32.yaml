# Softmax in three passes, and online
source: rows.cu
problem: {rows: 256, columns: 3000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [three_pass, online]
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: "softmax_three_pass<false>", block: 32, grid: rows, when: WAY == 'three_pass'}
  - {kernel: softmax_online, block: 32, grid: rows, when: WAY == 'online'}
verify:
  also_at: [{rows: 3, columns: 77}]
