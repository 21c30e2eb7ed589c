// repack, with its array of pointers. The argument is the input's size in MiB.
#include "common.h"

#ifndef THREADS
#define THREADS 1024
#endif

__global__ void repack(size_t bytes, const unsigned short *in, unsigned char **planes)
{
    const size_t group = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (group >= bytes / 8)
        return;
    const ushort4 words = reinterpret_cast<const ushort4 *>(in)[group];
    for (int j = 0; j < 8; j++)
        planes[j][group] = (words.x >> 2 * j & 3) | (words.y >> 2 * j & 3) << 2 | (words.z >> 2 * j & 3) << 4 |
                           (words.w >> 2 * j & 3) << 6;
}

int main(int, char **arguments)
{
    const size_t bytes = (size_t)atoi(arguments[1]) << 20;
    unsigned short *in = (unsigned short *)on_device<unsigned>(bytes / 4, [](size_t) { return next_random(); });
    unsigned char *each[8];
    for (auto &plane : each)
        cudaMalloc(&plane, bytes / 8);
    unsigned char **planes = on_device<unsigned char *>(8, [&](size_t j) { return each[j]; });
    run([&] { repack<<<(bytes / 8 + THREADS - 1) / THREADS, THREADS>>>(bytes, in, planes); });
    for (auto plane : each)
        print_digest(plane, bytes / 8);
}
