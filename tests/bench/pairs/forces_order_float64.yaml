# All-pairs forces, with a thread and with a warp for each body
source: physics.cu
problem: {n: 4096, real: float64}
defines: {REAL: real}
parameters:
  WAY: [serial, warp]
arguments:
  - {name: forces, type: real, count: 3 * n, role: out}
  - {name: positions, type: real, count: 3 * n}
  - {name: masses, type: real, count: n}
  - {name: n, type: int32, value: n}
steps:
  - {kernel: "forces_serial<false>", block: 64, grid: "cdiv(n, 64)", when: WAY == 'serial'}
  - {kernel: forces_warp, block: 32, grid: n, when: WAY == 'warp'}
verify:
  also_at: [{n: 101}]
