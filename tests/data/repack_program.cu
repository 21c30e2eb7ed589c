// Builds repack with the exported header, runs it at the size given, and checks it against the host.
#include "repack_host.h"
#include <cstdio>
#include <cstdlib>
#include <vector>

#define REPACK_DEFINE_PARAMETERS
#include "repack_tuned.h"

#include "repack.cu"
REPACK_CHECK_PARAMETERS;

int main(int, char **arguments)
{
    const size_t bytes = strtoull(arguments[1], nullptr, 10), plane_bytes = REPACK_COUNT_planes(bytes);
    if (!REPACK_VALID(bytes))
        return puts("invalid size"), 2;
    std::vector<uint16_t> words(REPACK_COUNT_in(bytes));
    std::vector<uint8_t> expected(bytes), got(bytes);
    fill_words(words.data(), words.size());
    repack_on_host(words.data(), words.size(), expected.data());

    unsigned short *in;
    unsigned char *planes[8], **table;
    cudaMalloc(&in, bytes);
    cudaMalloc(&table, sizeof planes);
    for (auto &plane : planes)
        cudaMalloc(&plane, plane_bytes);
    cudaMemcpy(in, words.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(table, planes, sizeof planes, cudaMemcpyHostToDevice);
    repack<<<REPACK_GRID_X(bytes), REPACK_BLOCK_X, REPACK_SHARED_BYTES(bytes)>>>(REPACK_VALUE_bytes(bytes), in, table);
    for (int j = 0; j < 8; j++)
        cudaMemcpy(&got[j * plane_bytes], planes[j], plane_bytes, cudaMemcpyDeviceToHost);
    bool right = cudaGetLastError() == cudaSuccess && got == expected;
    puts(right ? "right" : "wrong");
    return !right;
}
