# Sums of eight neighbours in float, and in packed pairs of the narrow type
source: pointwise.cu
problem: {n: 500000, real: float16}
defines: {REAL: real}
parameters:
  WAY: [widened, packed]
arguments:
  - {name: out, type: real, count: n, role: out}
  - {name: x, type: real, count: 8 * n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: sum_eight, block: 256, grid: "cdiv(n, 256)", when: WAY == 'widened'}
  - {kernel: sum_eight_packed, block: 256, grid: "cdiv(n, 256)", when: WAY == 'packed'}
verify:
  also_at: [{n: 1001}]
