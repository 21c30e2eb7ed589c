# An FP32 matrix product with no tensor cores; bound by arithmetic
source: ../ptx_templates/matmul.cu
kernel: matmul

problem: {m: 4096, n: 4096, k: 4096}

# The first values are the baseline, the textbook form: 32 by 32 tiles in shared memory, and one element a thread.
parameters:
  BM: [32, 64, 128, 256]            # a block's tile
  BN: [32, 64, 128, 256]
  BK: [32, 8, 16]                   # the depth of a slice
  WM: [1, 16, 32, 64]               # a warp's tile
  WN: [32, 64, 128]
  TM: [1, 4, 8, 16]                 # a thread's tile
  TN: [1, 4, 8, 16]
  UNROLL: [32, 8, 16]               # steps along k
  WIDTH: [1, 4]                     # floats in each load from global memory
  LAYOUT: [rows, padded, transposed]    # of A in shared memory
  STAGES: [1, 2, 3]                 # slices in shared memory; 2 is double buffering
  ASYNC: [false, true]              # fetch them with cp.async
  PREFETCH: [false, true]           # double buffering of the operands in registers too
  ORDER: [rows, columns]            # in which a thread goes over its tile
  PRESSURE: [5, 0, 10]              # how freely ptxas uses registers, which also changes their banks

constraints:
  - min(m, n, k) >= 1
  - (WM // TM) * (WN // TN) == 32 and WM % TM == 0 and BM % WM == 0 and BN % WN == 0
  - min(BM, BN) * BK >= WIDTH * (BM // TM) * (BN // TN)     # every thread has a share of each slice
  - UNROLL <= BK
  - not ASYNC or (device.arch >= 80 and STAGES > 1)
  - ASYNC or STAGES <= 2
  - not PREFETCH or (LAYOUT == 'transposed' and STAGES > 1 and UNROLL == BK)
  # The rest leaves out what has no chance, to keep a run short. One element a thread is only the baseline.
  - TM * TN > 1 or (BM == BN == BK == UNROLL == 32 and WIDTH == STAGES == 1 and LAYOUT == ORDER == 'rows')
  - TM * TN == 1 or (min(TM, TN) >= 4 and WIDTH == 4 and STAGES > 1 and LAYOUT != 'rows' and WN // TN in [4, 8])
  - TM * TN == 1 or (BM // TM) * (BN // TN) in [128, 256]
  - TM * TN <= 128 and (min(TM, TN) != 4 or TM == TN)
  # Small tiles are for small matrices, and large ones for large.
  - TM != 4 or (BM <= BN <= 64 and BK >= 16 and UNROLL == BK and ORDER == 'rows' and WN == 32)
  - TM < 8 or min(BM, BN) >= 128
  - TM < 8 or (BK <= 16 and UNROLL == BK) or (ASYNC and BK == 32 and UNROLL == 8 and STAGES == 2)
  - TM < 8 or LAYOUT == 'padded' or PREFETCH or UNROLL < BK
  - TM < 8 or LAYOUT == 'transposed' or (ASYNC and STAGES == 2 and BK >= 16)
  - PRESSURE == 5 or (TM * TN == 128 and ASYNC and PREFETCH and BK == 8 and BM < BN)

options:
  - {flag: "-Xptxas=--register-usage-level=${PRESSURE}", when: PRESSURE != 5}

launch:
  block: (BM // TM) * (BN // TN)
  grid: cdiv(m, BM) * cdiv(n, BN)
  shared: 4 * STAGES * (BM * BK + BK * BN + (4 * BK if LAYOUT == 'transposed' else 4 * BM if LAYOUT == 'padded' else 0))

arguments:
  - {name: c, type: float32, count: m * n, role: out}
  - {name: a, type: float32, count: m * k, min: -1, max: 1}
  - {name: b, type: float32, count: k * n, min: -1, max: 1}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}

verify:
  reference:
    source: ../ptx_templates/matmul_plain.cu
    kernel: matmul_plain
    block: 256
    grid: cdiv(m * n, 256)
  atol: 2e-7 * k                    # for sums that cancel
  also_at:
    - {m: 1, n: 1, k: 1}
    - {m: 257, n: 263, k: 67}       # rows that are not aligned
    - {m: 259, n: 516, k: 100}      # aligned, and past a tile every way

work:
  flops: 2 * m * n * k
  bytes: 4 * (m * k + k * n + m * n)
