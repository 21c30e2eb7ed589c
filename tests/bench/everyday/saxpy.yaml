# y = a x + y
source: saxpy.cu
problem: {n: 2000003, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
kernel: saxpy
launch: {block: BLOCK, grid: "cdiv(n, BLOCK)"}
arguments:
  - {name: y, type: real, count: n, role: inout}
  - {name: x, type: real, count: n}
  - {name: a, type: float32, value: 0.75}
  - {name: n, type: int32, value: n}
verify:
  also_at: [{n: 1001}]
