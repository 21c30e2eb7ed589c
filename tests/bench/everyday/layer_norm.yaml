# Layer normalisation of each row
source: layer_norm.cu
problem: {rows: 256, columns: 4096, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
kernel: layer_norm
launch: {block: BLOCK, grid: rows}
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: x, type: real, count: rows * columns}
  - {name: gain, type: real, count: columns}
  - {name: bias, type: real, count: columns}
  - {name: columns, type: int32, value: columns}
verify:
  also_at: [{rows: 5, columns: 333}]
