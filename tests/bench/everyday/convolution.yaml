# A centred filter, with zeros outside the signal
source: convolution.cu
problem: {n: 1000000, taps: 63, real: float32}
defines: {REAL: real, TAPS: taps}
parameters:
  BLOCK: [256]
kernel: convolution
launch: {block: BLOCK, grid: "cdiv(n, BLOCK)"}
arguments:
  - {name: out, type: real, count: n, role: out}
  - {name: signal, type: real, count: n}
  - {name: weights, type: real, count: taps}
  - {name: n, type: int32, value: n}
verify:
  also_at: [{n: 777}]
