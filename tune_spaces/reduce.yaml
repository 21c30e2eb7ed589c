# The sum or minimum of float32 or float64; problem entries choose the type and the operation
source: ../ptx_templates/reduce.cu

problem:
  n: 2**26
  real: float32                     # or float64
  op: sum                           # or min

defines: {REAL: real, OP: op}

# The first valid values are the baseline, the textbook form: one item at a time, then a tree in shared memory.
parameters:
  BLOCK: [256, 128, 512, 1024]
  BLOCKS_PER_SM: [4, 1, 2, 8, 16, 32]         # only shapes the launch, so its values share a cubin
  UNROLL: [1, 2, 4, 8]                        # loads in flight for each thread
  WIDTH: [4, 8, 16]                           # bytes in each load
  METHOD: [tree, shuffle]
  LOAD: [plain, ldg, streaming]               # a plain load, __ldg, or __ldcs

constraints:
  - n >= 1 and real in ['float32', 'float64'] and op in ['sum', 'min']
  - WIDTH >= sizeof(real)
  # The rest leaves out what has no chance, to keep a run short.
  - 1024 <= BLOCK * BLOCKS_PER_SM <= 16384
  - WIDTH == 16 or (UNROLL in [1, 8] and LOAD == 'plain')
  - METHOD == 'shuffle' or LOAD == 'plain'

arguments:
  - {name: out, type: real, count: 1, role: out}
  - {name: in, type: real, count: n}
  - {name: n, type: uint64, value: n}
  - name: blocks
    type: uint64
    value: &blocks min(cdiv(n * sizeof(real), BLOCK * UNROLL * WIDTH), device.sms * BLOCKS_PER_SM)
  - {name: partial, type: real, count: *blocks, role: scratch}

steps:
  - {name: first, kernel: reduce, block: BLOCK, grid: *blocks, arguments: [partial, in, n]}
  - {name: second, kernel: reduce, block: BLOCK, grid: 1, arguments: [out, partial, blocks]}

verify:
  reference:
    source: ../ptx_templates/reduce_plain.cu
    kernel: reduce_plain
    block: 1024
    grid: 1
    arguments: [out, in, n]
  rtol: 0 if op == 'min' else 2e-6 if real == 'float32' else 1e-13
  atol: 0
  also_at: [{n: 1}, {n: 37}, {n: 32769}, {n: 100003}]   # small enough for one lost item to show

work:
  bytes: n * sizeof(real)
