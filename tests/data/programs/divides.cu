// The stand-in driver runs a kernel of this name on the host. Only the size of this code matters to it.
extern "C" __global__ void divides(int *out, const int *in, int n, int divisor)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = (long long)in[i] * OFFSET / divisor;
#ifdef ALLOCATES
    free(malloc(n));
#endif
}
