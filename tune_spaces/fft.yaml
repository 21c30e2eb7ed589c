# Batched complex FFTs of 64 to 4096 points, in float32 or float64; fast math as a parameter
source: ../ptx_templates/fft.cu
kernel: fft

problem:
  batch: 32768
  points: 1024                      # a power of two from 64 to 4096
  real: float32                     # or float64

defines: {POINTS: points, REAL: real}

# The first valid values are the baseline, the textbook form: radix 2, a block for each transform, and a sine
# and cosine for each butterfly.
parameters:
  RADIX: [2, 4, 8, 16, 32]                    # points a thread
  PER_BLOCK: [1, 2, 4, 8, 16, 32]             # transforms
  TWIDDLES: [computed, powers, table]         # each from its angle; as powers of the first; or read from `roots`
  LAYOUT: [plain, padded, swizzled]           # of shared memory
  FAST: [false, true]                         # --use_fast_math, and the hardware's sine and cosine

constraints:
  - batch >= 1 and points in [64, 128, 256, 512, 1024, 2048, 4096] and real in ['float32', 'float64']
  - 32 <= points // RADIX * PER_BLOCK <= 1024
  - not FAST or (real == 'float32' and TWIDDLES == 'computed')    # powers of a rough root are too rough
  - RADIX * sizeof(real) <= 128                                   # the points stay in registers
  # The rest leaves out what has no chance, to keep a run short.
  - RADIX > 2 or (PER_BLOCK == 1 and LAYOUT == 'plain' and TWIDDLES != 'powers')
  - PER_BLOCK == 1 or (points // RADIX * PER_BLOCK <= 512 and points * PER_BLOCK * sizeof(real) <= 32768)

options:
  - {flag: --use_fast_math, when: FAST}

launch:
  block: points // RADIX * PER_BLOCK
  grid: cdiv(batch, PER_BLOCK)
  shared: PER_BLOCK * 2 * sizeof(real) * (points + (points // max(RADIX, 16) if LAYOUT == 'padded' else 0))

arguments:
  - {name: out, type: real, count: 2 * points * batch, role: out}
  - {name: in, type: real, count: 2 * points * batch, min: -1, max: 1}
  - name: roots                     # made once, as a library makes its plan
    type: real
    count: 2 * points
    fill: cos(pi * i / points) if i % 2 == 0 else -sin(pi * (i - 1) / points)
  - {name: batch, type: uint64, value: batch}

verify:
  reference:
    source: ../ptx_templates/fft_plain.cu
    kernel: fft_plain
    block: 256
    grid: cdiv(points * batch, 256)
    arguments: [out, in, batch]
  rtol: 0
  atol: sqrt(points) * (5e-6 if real == 'float32' else 5e-12)     # outputs are about sqrt(points) in size
  also_at: [{batch: 1}, {batch: 33}]

work:
  bytes: 4 * sizeof(real) * points * batch
