// What these ordinary programs share: making data, timing a launch, and printing a digest of the output.
#pragma once
#include <stdio.h>
#include <stdlib.h>

inline unsigned next_random()
{
    static unsigned long long state = 1;
    return (state = state * 6364136223846793005ull + 1442695040888963407ull) >> 33;
}

template <typename Item, typename Maker> Item *on_device(size_t count, Maker make)
{
    Item *host = (Item *)malloc(count * sizeof(Item)), *device = nullptr;
    for (size_t i = 0; i < count; i++)
        host[i] = make(i);
    cudaMalloc(&device, count * sizeof(Item));
    cudaMemcpy(device, host, count * sizeof(Item), cudaMemcpyHostToDevice);
    free(host);
    return device;
}

inline void print_digest(const void *device, size_t bytes)
{
    unsigned char *host = (unsigned char *)malloc(bytes);
    unsigned long long digest = 0;
    if (cudaGetLastError() || cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost))
        exit(1);
    for (size_t i = 0; i < bytes; i++)
        digest = digest * 31 + host[i];
    printf("%016llx\n", digest);
    free(host);
}

// With TIMED set, it launches 100 times more, and prints the microseconds for each.
template <typename Launch> void run(Launch launch, cudaStream_t stream = 0)
{
    cudaEvent_t start, end;
    float milliseconds = 0;
    launch();
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    for (int i = -50; getenv("TIMED") && i < 50; i++) {
        if (!i)
            cudaEventRecord(start, stream);
        launch();
    }
    cudaEventRecord(end, stream);
    cudaEventSynchronize(end);
    if (getenv("TIMED") && !cudaEventElapsedTime(&milliseconds, start, end))
        printf("%f\n", 20 * milliseconds);
}
