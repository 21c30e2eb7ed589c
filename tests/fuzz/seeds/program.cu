#include "own_header.h"
#ifndef ITEMS
#define ITEMS 2
#endif
#define R 1
typedef struct { float a, *b; int c[R + 1]; } Job;
using real = double;
__constant__ real w[2 * R + 1][3];
namespace a { template <typename T, int BX> __global__ void __launch_bounds__(64) k(T *out, const Job j, int w, int h)
{ extern __shared__ char s[]; int y = blockIdx.y * ITEMS; out[y] += R"x()x"[0]; } }
int main() { a::k<float, 1><<<1, 1>>>(); }
namespace n { __constant__ float weights[9]; }
void start(float *y, int n) { dim3 b(32 * WARPS, 2), g((n + b.x - 1) / b.x); k<float, T><<<g, b, 4 * T>>>(y, n); }
