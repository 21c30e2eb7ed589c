source: axpy.cu
kernel: axpy
problem: {n: 1000000}
parameters: {WIDTH: [1, 4], FAULT: [0, 1, 4]}
constraints: [FAULT == 0 or WIDTH == 1]
launch: {block: 256, grid: "cdiv(n, 256 * WIDTH)"}
arguments:
  - {name: out, type: float32, count: n, role: out}
  - {name: x, type: float32, count: n}
  - {name: factor, type: float32, value: 2}
  - {name: n, type: int32, value: n}
