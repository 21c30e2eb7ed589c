# SiLU without and with --use_fast_math
source: pointwise.cu
problem: {n: 1000000, real: float16}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
options:
  - {flag: --use_fast_math, when: WAY == 'fast'}
arguments:
  - {name: out, type: real, count: n, role: out}
  - {name: x, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "map<silu<false>>", block: 256, grid: "cdiv(n, 256)"}
verify:
  also_at: [{n: 1001}]
