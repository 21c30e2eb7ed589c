// A grid-stride loop: the variants differ only in their launch.
extern "C" __global__ void launch(float *out, const float *in, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = 2 * in[i] + 1;
}
