source: declared.cu
kernel: k<real, N>
parameters: {N: [1, 2]}
launch: {block: N, grid: n}
outputs: [out]
arguments:
  - {name: out, count: n}
  - {name: x, count: live, fill: live, align: 4}
  - {name: by_value, fields: [{name: a, type: int32, value: live}, {name: p, type: float32, count: n}]}
verify: {reference: {python: "small.cu:k"}}
