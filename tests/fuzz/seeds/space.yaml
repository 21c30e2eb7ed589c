source: small.cu
problem: {n: 1e3, real: float32}
parameters: {A: [a, b], BLOCK: "range(32, 65, 32)", T: &t [1, 2], U: *t}
baseline: {T: 2}
constraints: [BLOCK % T == 0, n > U]
defines: {REAL: real}
options: [-std=c++17, {flag: "-maxrregcount=${BLOCK}", when: T > 1}, -arch=sm_90a]
arguments:
  - {name: out, type: real, count: n, role: out, atol: 1e-3}
  - {name: in, type: int4, count: n, planes: 2, fill: i % 7}
  - {name: copy, same_as: in}
  - {name: work, type: uint8, count: BLOCK, role: scratch}
  - {name: s, fields: [{name: a, type: char, value: [1, 2]}, {name: p, type: half, count: 3, min: -1}]}
  - {name: m, tensor_map: {of: out, dims: [8, n], strides: [32], box: [4, T], swizzle: 32, by: pointer}}
symbols: [{name: w, type: float2, value: 1}]
setup: [{source: k.ptx, kernel: k, block: 1, grid: 1, arguments: [in]}]
steps: [{memset: work, value: 1}, {kernel: "k<T>", block: [BLOCK, 1], grid: 2, cluster: 2, when: A == 'a'}]
verify: {reference: {kernel: k, block: 1, grid: 1}, also_at: [{n: 3}]}
work: {bytes: n * sizeof(real), flops: n, unit: tf32}
export: {sizes: [n]}
