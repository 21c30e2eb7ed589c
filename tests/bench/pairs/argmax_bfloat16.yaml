# The place of each row's first maximum, by one thread and by a warp; the narrow type makes many ties
source: rows.cu
problem: {rows: 256, columns: 3000, real: bfloat16}
defines: {REAL: real}
parameters:
  WAY: [serial, shuffle]
arguments:
  - {name: out, type: int32, count: rows, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: argmax_serial, block: 1, grid: rows, when: WAY == 'serial'}
  - {kernel: argmax_shuffle, block: 32, grid: rows, when: WAY == 'shuffle'}
verify:
  also_at: [{rows: 3, columns: 77}]
