# A step of AdamW, in place, with its moments in float
source: adam.cu
problem: {n: 1000000, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
kernel: adam
launch: {block: BLOCK, grid: "cdiv(n, BLOCK)"}
arguments:
  - {name: weights, type: real, count: n, role: inout}
  - {name: means, type: float32, count: n, role: inout}
  - {name: squares, type: float32, count: n, role: inout, min: 0, max: 1}
  - {name: gradients, type: real, count: n}
  - {name: rate, type: float32, value: 0.01}
  - {name: decay, type: float32, value: 0.1}
  - {name: n, type: int32, value: n}
verify:
  also_at: [{n: 1001}]
