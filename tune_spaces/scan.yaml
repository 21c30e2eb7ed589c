# An exclusive prefix sum of int32; several steps, which depend on a parameter
source: ../ptx_templates/scan.cu

problem:
  n: 2**26

# The first values are the baseline, the textbook form: a tree in shared memory over two items a thread,
# with no care for banks, after a pass that sums the input.
parameters:
  BLOCK: [256, 128, 512, 1024, 64]
  ITEMS: [2, 4, 8, 16, 32, 48, 64, 96, 128]   # for each thread
  WIDTH: [1, 2, 4]                            # items in each load and store
  METHOD: [tree, shuffle]
  LAYOUT: [none, pad16, pad32, swizzled]      # of the tree: padded for 16 banks, as the first GPUs had, or for 32
  PASSES: [2, 1]                              # over the input; with one, a tile waits for the totals of those before it
  CARRY: [look_back, levels]                  # it finds them tile by tile, or in a tree of sums
  WINDOW: [32, 128]                           # tiles looked back at together
  STREAMING: [false, true]                    # __ldcs and __stcs
  AHEAD: [0, 2, 4, 8, 12]                     # MiB by which to prefetch into the L2 cache

constraints:
  - n >= 1
  - WIDTH <= ITEMS
  - BLOCK * ITEMS <= 32768                    # a tile stays in registers
  - METHOD == 'tree' or LAYOUT == 'none'
  - PASSES == 1 or (WINDOW == 32 and AHEAD == 0 and CARRY == 'look_back')
  - CARRY == 'look_back' or WINDOW == 32
  # The rest leaves out what has no chance, to keep a run short.
  - METHOD == 'shuffle' or (ITEMS == 2 and WIDTH == 1) or (ITEMS == 16 and WIDTH == 4)
  - METHOD == 'shuffle' or (BLOCK in [256, 512] and WINDOW == 32 and not STREAMING)
  - METHOD == 'tree' or WIDTH == 4 or (ITEMS == 16 and WINDOW == 32 and not STREAMING)
  - PASSES == 1 or (ITEMS <= 16 and not STREAMING)
  - AHEAD == 0 or (METHOD == 'shuffle' and WIDTH == 4 and BLOCK * ITEMS >= 8192 and BLOCK <= 512 and WINDOW == 32)
  - CARRY == 'look_back' or (METHOD == 'shuffle' and WIDTH == 4 and BLOCK * ITEMS >= 4096 and not STREAMING and AHEAD <= 8)
  - CARRY == 'levels' or (BLOCK >= 128 and ITEMS <= 96 and (AHEAD == 0 or not STREAMING))

arguments:
  - {name: out, type: int32, count: n, role: out}
  - {name: in, type: int32, count: n}
  - {name: n, type: uint64, value: n}
  - {name: status, type: uint64, count: "cdiv(n, BLOCK * ITEMS) if PASSES == 1 else 0", role: scratch}
  - {name: totals, type: uint32, count: "device.sms * 2048 // BLOCK if PASSES == 2 else 0", role: scratch}

steps:                                        # timed as one, the clearing too
  - {name: clear, memset: status, value: 0, when: PASSES == 1}
  - name: once
    when: PASSES == 1
    kernel: scan_at_once
    block: BLOCK
    grid: cdiv(n, BLOCK * ITEMS)
    arguments: [out, in, n, status]
  - name: totals
    when: PASSES == 2
    kernel: scan_totals
    block: BLOCK
    grid: &runs min(cdiv(n, BLOCK * ITEMS), device.sms * 2048 // BLOCK)
    arguments: [totals, in, n]
  - name: runs
    when: PASSES == 2
    kernel: scan_runs
    block: BLOCK
    grid: *runs
    arguments: [out, in, n, totals]

verify:
  reference:
    source: ../ptx_templates/scan_plain.cu
    steps:
      - {kernel: sum_chunks, block: 64, grid: "cdiv(n, 64 * 4096)", arguments: [out, in, n]}
      - {kernel: scan_chunk_sums, block: 1, grid: 1, arguments: [out, n]}
      - {kernel: scan_chunks, block: 64, grid: "cdiv(n, 64 * 4096)", arguments: [out, in, n]}
  also_at: [{n: 1}, {n: 32769}, {n: 5000011}]

work:
  bytes: 8 * n
