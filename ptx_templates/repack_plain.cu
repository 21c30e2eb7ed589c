// The reference for repack: the definition, written out.
//
// Each 16-bit word holds one 2-bit sample of 8 channels. Four words make a group, and byte g of
// plane j holds channel j's four samples from group g.
__global__ void repack_plain(unsigned long long bytes, const unsigned short *in, unsigned char *const *planes)
{
    unsigned long long g = blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x;
    if (g >= bytes / 8)
        return;
    for (int j = 0; j < 8; j++) {
        unsigned char packed = 0;
        for (int i = 0; i < 4; i++)
            packed |= ((in[4 * g + i] >> 2 * j) & 3) << 2 * i;
        planes[j][g] = packed;
    }
}
