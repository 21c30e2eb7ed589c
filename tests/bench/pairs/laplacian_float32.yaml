# A stencil as a sum less four centres, and as a sum of differences
source: physics.cu
problem: {side: 1000, real: float32}
defines: {REAL: real}
parameters:
  WAY: [summed, differences]
arguments:
  - {name: out, type: real, count: side * side, role: out}
  - {name: in, type: real, count: side * side}
  - {name: side, type: int32, value: side}
steps:
  - {kernel: "laplacian<false>", block: 256, grid: "cdiv(side * side, 256)", when: WAY == 'summed'}
  - {kernel: "laplacian<true>", block: 256, grid: "cdiv(side * side, 256)", when: WAY == 'differences'}
verify:
  also_at: [{side: 37}]
