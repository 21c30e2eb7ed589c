# All-pairs forces, with a division by sqrtf and with rsqrtf
source: physics.cu
problem: {n: 4096, real: float32}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
arguments:
  - {name: forces, type: real, count: 3 * n, role: out}
  - {name: positions, type: real, count: 3 * n}
  - {name: masses, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "forces_serial<false>", block: 64, grid: "cdiv(n, 64)", when: WAY == 'precise'}
  - {kernel: "forces_serial<true>", block: 64, grid: "cdiv(n, 64)", when: WAY == 'fast'}
verify:
  also_at: [{n: 101}]
