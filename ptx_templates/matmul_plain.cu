// What matmul means, summed in double precision, with a thread for each element.

extern "C" __global__ void matmul_plain(float *c, const float *a, const float *b, int m, int n, int k)
{
    const size_t element = (size_t)blockIdx.x * blockDim.x + threadIdx.x, row = element / n, column = element % n;
    if (row >= m)
        return;
    double sum = 0;
    for (size_t i = 0; i < k; i++)
        sum += (double)a[row * k + i] * b[i * n + column];
    c[element] = sum;
}
