# repack as a PTX template, for measuring what PTX written for an old GPU costs today
source: ../ptx_templates/repack.ptx
kernel: repack

problem:
  bytes: 256MiB
  target: 75                        # the PTX's .target; try `gputune jit repack_ptx --set target=20`

# A PTX source takes these as ${expression}.
parameters:
  BLOCK: [1024, 512, 256, 128]
  GROUPS: [1, 4]                    # groups a thread takes
  METHOD: [bfe, prmt]               # field by field with bfe and bfi, or a bit transpose with prmt

constraints:
  - bytes % 8 == 0
  - target in [20, 30, 35, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 120] and target <= device.arch

launch:
  block: BLOCK
  grid: cdiv(bytes // 8, BLOCK * GROUPS)

arguments:
  - {name: bytes, type: uint64, value: bytes}
  - {name: in, type: uint16, count: bytes // 2}
  - {name: planes, type: uint8, count: bytes // 8, planes: 8, role: out}

verify:
  reference:
    source: ../ptx_templates/repack_plain.cu
    kernel: repack_plain
    block: 256
    grid: cdiv(bytes // 8, 256)
  also_at: [{bytes: 8}, {bytes: 1000008}]

work:
  bytes: 2 * bytes
