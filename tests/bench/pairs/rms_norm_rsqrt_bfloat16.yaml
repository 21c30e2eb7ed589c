# RMS norm in place, with a division by sqrtf and with rsqrtf
source: rows.cu
problem: {rows: 256, columns: 4096, real: bfloat16}
defines: {REAL: real}
parameters:
  WAY: [precise, fast]
arguments:
  - {name: x, type: real, count: rows * columns, role: inout}
  - {name: columns, type: int32, value: columns}
steps:
  - {kernel: "rms_norm<false>", block: 32, grid: rows, when: WAY == 'precise'}
  - {kernel: "rms_norm<true>", block: 32, grid: rows, when: WAY == 'fast'}
verify:
  also_at: [{rows: 3, columns: 77}]
