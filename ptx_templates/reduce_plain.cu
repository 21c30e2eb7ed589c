// What reduce means, in double precision. One block of 1024 threads shares the work.

__device__ double combine(double a, double b)
{
    return OP_IS_min ? fmin(a, b) : a + b;
}

extern "C" __global__ void reduce_plain(REAL *out, const REAL *in, unsigned long long n)
{
    __shared__ double parts[1024];
    double value = OP_IS_min ? in[0] : 0;
    for (unsigned long long i = threadIdx.x; i < n; i += 1024)
        value = combine(value, in[i]);
    parts[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int i = 1; i < 1024; i++)
            value = combine(value, parts[i]);
        *out = value;
    }
}
