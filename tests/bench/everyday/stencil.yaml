# A step of the heat equation, with zeros outside the grid
source: stencil.cu
problem: {width: 1500, height: 1000, real: float32}
defines: {REAL: real}
parameters:
  ROWS: [8]
kernel: stencil
launch: {block: "32, ROWS", grid: "cdiv(width, 32), cdiv(height, ROWS)"}
arguments:
  - {name: out, type: real, count: width * height, role: out}
  - {name: in, type: real, count: width * height}
  - {name: rate, type: float32, value: 0.1}
  - {name: width, type: int32, value: width}
  - {name: height, type: int32, value: height}
verify:
  also_at: [{width: 67, height: 19}]
