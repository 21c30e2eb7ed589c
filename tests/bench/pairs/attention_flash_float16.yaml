# Attention with all its scores stored, and in one pass
source: attention.cu
problem: {queries: 128, keys: 1000, real: float16}
defines: {REAL: real}
parameters:
  WAY: [plain, flash]
arguments:
  - {name: out, type: real, count: queries * 64, role: out}
  - {name: q, type: real, count: queries * 64}
  - {name: k, type: real, count: keys * 64}
  - {name: v, type: real, count: keys * 64}
  - {name: keys, type: int32, value: keys}
steps:
  - {kernel: attention_plain, block: 64, grid: queries, shared: 4 * keys, when: WAY == 'plain'}
  - {kernel: attention_flash, block: 32, grid: queries, when: WAY == 'flash'}
verify:
  also_at: [{queries: 3, keys: 77}]
