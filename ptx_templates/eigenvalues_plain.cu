// What eigenvalues means, in double precision: values[r] is the least x with more than r eigenvalues at or below it.

extern "C" __global__ void eigenvalues_plain(float *values, const float *diagonal, const float *off_diagonal, int n)
{
    const int rank = blockIdx.x * blockDim.x + threadIdx.x;
    if (rank >= n)
        return;
    double largest = 0;
    for (int i = 0; i < n; i++)
        largest = fmax(largest, (double)fmaxf(fabsf(diagonal[i]), i > 0 ? fabsf(off_diagonal[i - 1]) : 0));
    double low = -3 * largest, high = 3 * largest;
    for (int round = 0; round < 36; round++) {
        const double x = (low + high) / 2;
        double pivot = 1;
        int below = 0;
        for (int i = 0; i < n; i++) {
            const double left = i > 0 ? off_diagonal[i - 1] : 0;
            pivot = diagonal[i] - x - left * left / pivot;
            if (pivot == 0)
                pivot = -1e-200;
            below += pivot < 0;
        }
        (below > rank ? high : low) = x;
    }
    values[rank] = (low + high) / 2;
}
