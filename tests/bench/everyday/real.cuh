#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>

// Data is stored as `real`, and arithmetic is in float.
typedef REAL real;
