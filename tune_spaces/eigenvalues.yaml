# All eigenvalues of a symmetric tridiagonal matrix, by bisection; bound by latency
source: ../ptx_templates/eigenvalues.cu
kernel: eigenvalues

problem:
  n: 2048

# The first values are the baseline, the textbook form: one block of 256 threads, each bisecting on its own.
parameters:
  BLOCK: [256, 64, 128, 512]
  THREADS: [1, 4, 8, 16, 32]        # for each eigenvalue; more than one is multisection
  BLOCKS: [one, sms, enough]        # one; at most one for each SM; or enough for every eigenvalue at once
  STAGING: [none, shared]           # of the matrix
  DIVISION: [precise, fast]         # IEEE, or the hardware's reciprocal
  UNROLL: [4, 16, 32]

constraints:
  - n >= 1
  # The rest leaves out what has no chance, to keep a run short.
  - BLOCKS != 'one' or (BLOCK == 256 and THREADS == 1 and UNROLL == 4)
  - BLOCKS != 'sms' or BLOCK >= 256
  - UNROLL == 4 or (DIVISION == 'fast' and STAGING == 'shared')

launch:
  block: BLOCK
  grid: min(cdiv(n * THREADS, BLOCK), 1 if BLOCKS == 'one' else device.sms if BLOCKS == 'sms' else n)

arguments:
  - {name: values, type: float32, count: n, role: out}
  - {name: diagonal, type: float32, count: n, min: -1, max: 1}
  - {name: off_diagonal, type: float32, count: n - 1, min: -1, max: 1}
  - {name: n, type: int32, value: n}
  - {name: tolerance, type: float32, value: 1e-5}

verify:
  reference:
    source: ../ptx_templates/eigenvalues_plain.cu
    kernel: eigenvalues_plain
    block: 32
    grid: cdiv(n, 32)
    arguments: [values, diagonal, off_diagonal, n]
  rtol: 0
  atol: 1e-5
  also_at: [{n: 1}, {n: 2}, {n: 257}, {n: 2053}]
