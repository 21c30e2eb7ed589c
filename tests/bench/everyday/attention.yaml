# One head of attention, with a block for each query
source: attention.cu
problem: {queries: 256, keys: 1000, depth: 64, real: float32}
defines: {REAL: real, DEPTH: depth}
parameters:
  BLOCK: [128]
kernel: attention
launch: {block: BLOCK, grid: queries, shared: 4 * keys}
arguments:
  - {name: out, type: real, count: queries * depth, role: out}
  - {name: q, type: real, count: queries * depth}
  - {name: k, type: real, count: keys * depth}
  - {name: v, type: real, count: keys * depth}
  - {name: keys, type: int32, value: keys}
verify:
  also_at: [{queries: 5, keys: 149}]
