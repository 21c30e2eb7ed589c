# C = A times B transposed in bfloat16, on the tensor cores; tensor maps, wgmma and clusters on Hopper
problem: {m: 4096, n: 4096, k: 4096}

# The first values are the baseline: mma.sync with double buffering, which runs on sm_80 and later.
parameters:
  UNIT: [mma, wgmma]
  BM: [128, 64, 256]                # a block's tile; a slice is always 64 deep
  BN: [128, 64, 256]
  STAGES: [2, 3, 4, 6]              # slices in shared memory
  CONSUMERS: [8, 4]                 # warps that multiply
  PRODUCERS: [0, 1, 4]              # warps that only fetch; four can give their registers to the consumers
  CLUSTER_M: [1, 2]                 # blocks that share B's slices, by multicast
  CLUSTER_N: [1, 2]                 # and A's
  PERSISTENT: [false, true]         # one block an SM, which takes tile after tile
  BAND: [1, 8, 16]                  # rows of tiles that are worked on together
  EPILOGUE: [direct, bulk]          # results go from the registers, or through shared memory and the copy engine
  SNAKE: [false, true]              # every other tile goes through k backwards

constraints:
  - min(m, n, k) >= 1 and device.arch >= 80
  - UNIT == 'mma' or (device.arch == 90 and k % 8 == 0 and n % 8 == 0)
  - (UNIT == 'mma') == (PRODUCERS == 0)
  - UNIT == 'wgmma' or (CLUSTER_M == CLUSTER_N == 1 and not PERSISTENT and EPILOGUE == 'direct')
  - UNIT == 'mma' or BM >= 16 * CONSUMERS
  - BM * BN <= 4096 * CONSUMERS                     # the sums stay in registers
  - 128 * STAGES * (BM + BN) + 4096 * CONSUMERS * (EPILOGUE == 'bulk') + 128 <= device.max_shared
  # The rest leaves out what has no chance, to keep a run short.
  - BM * BN >= 2048 * CONSUMERS or BM == BN == 16 * CONSUMERS == 64
  - BM <= 2 * BN and BN <= 2 * BM
  - UNIT == 'wgmma' or (STAGES <= 4 and BAND <= 8)
  - UNIT == 'mma' or (STAGES >= 3 and BAND >= 8 and (PRODUCERS == 1 or CONSUMERS == 8))
  - UNIT == 'mma' or BM * BN == 32768 or (STAGES >= 4 and BAND == 8 and CLUSTER_N == PRODUCERS == 1 and EPILOGUE == 'bulk')
  - UNIT == 'mma' or (PERSISTENT and EPILOGUE == 'bulk') or (STAGES == 4 and BAND == 8 and CLUSTER_N == PRODUCERS == 1)
  - not SNAKE or (PERSISTENT and EPILOGUE == 'bulk' and BM * BN == 32768 and STAGES == 4)

arguments:
  - {name: c, type: bfloat16, count: m * n, role: out}
  - {name: a, type: bfloat16, count: m * k, fill: normal}
  - {name: b, type: bfloat16, count: n * k, fill: normal}
  - {name: m, type: int32, value: m}
  - {name: n, type: int32, value: n}
  - {name: k, type: int32, value: k}

steps:                              # only one of them runs
  - name: mma
    when: UNIT == 'mma'
    source: ../ptx_templates/hgemm_mma.cu
    kernel: hgemm_mma
    block: 32 * CONSUMERS
    grid: cdiv(m, BM) * cdiv(n, BN)
    shared: 128 * STAGES * (BM + BN)
  - name: wgmma
    when: UNIT == 'wgmma'
    source: ../ptx_templates/hgemm_wgmma.cu
    kernel: hgemm_wgmma
    block: 32 * (CONSUMERS + PRODUCERS)
    cluster: CLUSTER_M * CLUSTER_N
    # Persistent clusters are as few as can do all the tiles in the least number of turns.
    grid: >-
      CLUSTER_M * CLUSTER_N * cdiv(cdiv(m, BM * CLUSTER_M) * cdiv(n, BN * CLUSTER_N),
      cdiv(cdiv(m, BM * CLUSTER_M) * cdiv(n, BN * CLUSTER_N), device.sms // (CLUSTER_M * CLUSTER_N)) if PERSISTENT else 1)
    shared: 128 * STAGES * (BM + BN) + 4096 * CONSUMERS * (EPILOGUE == 'bulk') + 128
    arguments:
      - c
      - {name: c_map, tensor_map: {of: c, dims: [n, m], box: [64, 16], swizzle: 128}}
      - {name: a_map, tensor_map: {of: a, dims: [k, m], box: [64, BM // CLUSTER_N], swizzle: 128, l2_promotion: 256}}
      - {name: b_map, tensor_map: {of: b, dims: [k, n], box: [64, BN // CLUSTER_M], swizzle: 128, l2_promotion: 256}}
      - m
      - n
      - k

verify:
  reference:
    source: ../ptx_templates/hgemm_plain.cu
    kernel: hgemm_plain
    block: 256
    grid: cdiv(m * n, 8)
  also_at:
    - {m: 1, n: 8, k: 8}
    - {m: 257, n: 263, k: 67}       # rows that are not aligned, which only mma takes
    - {m: 2305, n: 2312, k: 456}    # past a tile every way, and more tiles than SMs

work:
  flops: 2 * m * n * k
  bytes: 2 * (m * k + n * k + m * n)
