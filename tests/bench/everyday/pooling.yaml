# Max pooling over 3 by 3 windows, with a stride of 2 and a padding of 1
source: pooling.cu
problem: {channels: 64, height: 112, width: 112, real: float32}
defines: {REAL: real}
parameters:
  BLOCK: [256]
kernel: pooling
launch: {block: BLOCK, grid: "cdiv(channels * cdiv(height, 2) * cdiv(width, 2), BLOCK)"}
arguments:
  - {name: out, type: real, count: "channels * cdiv(height, 2) * cdiv(width, 2)", role: out}
  - {name: in, type: real, count: channels * height * width}
  - {name: channels, type: int32, value: channels}
  - {name: height, type: int32, value: height}
  - {name: width, type: int32, value: width}
verify:
  also_at: [{channels: 3, height: 17, width: 23}]
