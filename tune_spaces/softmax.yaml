# The softmax of rows of bfloat16 or float32; the best variant depends on the row's length
source: ../ptx_templates/softmax.cu
kernel: softmax

problem:
  n: 2**27                          # elements; there are as many whole rows as fit, and at least one
  cols: 4096                        # in a row
  real: bfloat16                    # or float32

defines: {REAL: real}

# The first valid values are the baseline, the textbook form: a block for each row, and one number at a time.
parameters:
  METHOD: [scalars, vectors]
  BLOCK: [256, 128, 512, 1024]
  TEAM: [256, 2, 4, 8, 16, 32, 64, 128, 512, 1024]   # threads of a block that share a row
  CLUSTER: [1, 2, 4, 8, 16]         # blocks that share a row
  ITEMS: range(1, 17)               # vectors that a thread holds
  SPARE: [32, 48, 64]               # registers beyond those; more mean fewer blocks on an SM
  AHEAD: [0, 2]                     # MiB by which to prefetch into the L2 cache

constraints:
  - 1 <= cols <= 2**30 and real in ['bfloat16', 'float32'] and device.arch >= 80
  - TEAM <= BLOCK
  - CLUSTER == 1 or (TEAM == BLOCK and device.arch >= 90)
  - AHEAD == 0 or device.arch >= 90
  - METHOD == 'vectors' or (BLOCK == TEAM == 256 and CLUSTER == ITEMS == 1 and SPARE == 32 and not AHEAD)
  # The rest leaves out what has no chance, to keep a run short.
  - TEAM == BLOCK or BLOCK <= 256
  - ITEMS * BLOCK <= 8192
  - SPARE < 64 or 8 < ITEMS < 16
  - ITEMS in [1, 2, 4, 8, 16] or ITEMS == cdiv(cols * sizeof(real) // 16, TEAM * CLUSTER)
  - AHEAD == 0 or TEAM * CLUSTER * ITEMS >= 4096     # shorter rows gain little, and lose if the cache is crowded
  - METHOD == 'scalars' or TEAM * CLUSTER * ITEMS * 16 < max(2 * cols * sizeof(real), 64)
  - METHOD == 'scalars' or TEAM * CLUSTER * ITEMS * 32 >= cols * sizeof(real) or (TEAM * ITEMS >= 4096 and CLUSTER == 1)

launch:
  block: BLOCK
  cluster: CLUSTER
  grid: CLUSTER * cdiv(max(n // cols, 1), BLOCK // TEAM)

arguments:
  - {name: out, type: real, count: &count "max(n // cols, 1) * cols", role: out}
  - {name: in, type: real, count: *count, min: -8, max: 8}
  - {name: rows, type: int64, value: "max(n // cols, 1)"}
  - {name: cols, type: int32, value: cols}

verify:
  reference:
    source: ../ptx_templates/softmax_plain.cu
    kernel: softmax_plain
    block: 256
    grid: cdiv(max(n // cols, 1), 8)
  also_at:
    - {n: 1}                        # one row
    - {n: 50000, cols: 33}          # rows that are not aligned, and that leave threads idle
    - {n: 50000, cols: 3001}
    - {n: 500000, cols: 50257}

work:
  bytes: 2 * max(n // cols, 1) * cols * sizeof(real)
