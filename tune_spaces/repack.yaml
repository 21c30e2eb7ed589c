# Splits 16-bit words of 2-bit samples into 8 planes; bound by memory once tuned
source: ../ptx_templates/repack.cu
kernel: repack

problem:
  bytes: 256MiB                     # of input; any multiple of 8

# Each is a macro in the source. The first values are the baseline: the plain loop, with one
# group of four words a thread and 1024 threads a block.
parameters:
  BLOCK: [1024, 512, 256, 128, 64, 32]   # threads
  UNROLL: [1, 2]                    # tiles a block takes, all loaded before any is stored
  GROUPS: [1, 4, 8]                 # groups a thread takes from a tile, and so bytes in each store
  WIDTH: [2, 8, 16]                 # bytes in each load
  METHOD: [shift, bfe, permute]     # shift and mask; PTX bfe and bfi; a __byte_perm bit transpose
  STAGING: [none, linear, padded, swizzled]   # through shared memory, and in which bank layout
  LOAD: [plain, ldg, streaming]     # a plain load, __ldg, or __ldcs

constraints:
  - bytes % 8 == 0
  - WIDTH <= 8 * GROUPS
  # Word by word is the plain loop, which has no other shape.
  - WIDTH > 2 or (GROUPS == 1 and UNROLL == 1 and METHOD == 'shift' and STAGING == 'none')
  # With several groups a thread, narrow loads are worth a try only in the simplest form.
  - GROUPS == 1 or WIDTH == 16 or (METHOD == 'permute' and UNROLL == 1 and STAGING == 'none')
  # Staging only helps where a thread's run is wider than one load, and arithmetic is not the limit.
  - STAGING == 'none' or (8 * GROUPS > WIDTH and METHOD == 'permute')
  - STAGING == 'none' or BLOCK * GROUPS <= 4096
  # A small block needs much work a thread to keep memory busy.
  - BLOCK > 64 or (GROUPS == 8 and UNROLL == 1 and STAGING in ['none', 'padded'])
  # Shifts and bit fields are limited by arithmetic, so more work a thread only makes them slow to compile.
  - METHOD == 'permute' or GROUPS * UNROLL <= 4

launch:
  block: BLOCK
  grid: cdiv(bytes // 8, BLOCK * GROUPS * UNROLL)

arguments:
  - {name: bytes, type: uint64, value: bytes}
  - {name: in, type: uint16, count: bytes // 2}
  - {name: planes, type: uint8, count: bytes // 8, planes: 8, role: out}   # an array of 8 pointers

verify:
  reference:
    source: ../ptx_templates/repack_plain.cu
    kernel: repack_plain
    block: 256
    grid: cdiv(bytes // 8, 256)
  also_at:                          # checked, and not timed
    - {bytes: 8}
    - {bytes: 1000008}              # whole tiles, then a ragged tail

work:
  bytes: 2 * bytes                  # read once and written once
