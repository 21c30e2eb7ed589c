# A transpose through shared memory
source: transpose.cu
problem: {rows: 1024, columns: 1024, real: float32}
defines: {REAL: real}
parameters:
  WARPS: [8]
kernel: transpose
launch: {block: "32, WARPS", grid: "cdiv(columns, 32), cdiv(rows, 32)"}
arguments:
  - {name: out, type: real, count: rows * columns, role: out}
  - {name: in, type: real, count: rows * columns}
  - {name: rows, type: int32, value: rows}
  - {name: columns, type: int32, value: columns}
verify:
  also_at: [{rows: 45, columns: 71}]
