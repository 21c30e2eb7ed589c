// A five-point stencil: every variant is its own, quick, compilation.
extern "C" __global__ void cheap(float *out, const float *in, int n)
{
    for (int row = 0; row < tile_y; row++) {
        for (int column = 0; column < tile_x; column++) {
            int x = (blockIdx.x * tile_x + column) * block_size_x + threadIdx.x;
            int y = (blockIdx.y * tile_y + row) * block_size_y + threadIdx.y;
            if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
                const float *at = in + y * n + x;
                out[y * n + x] = 0.2f * (at[0] + at[-1] + at[1] + at[-n] + at[n]);
            }
        }
    }
}
