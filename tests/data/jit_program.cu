// An ordinary program, for judging builds and watching runs. It echoes its arguments and its input.
#include <cstdio>

__global__ void square(int *numbers)
{
    numbers[threadIdx.x] = threadIdx.x * threadIdx.x;
}

int main(int count, char **arguments)
{
    int *numbers = nullptr;
    cudaMallocManaged(&numbers, 32 * sizeof *numbers);
    square<<<1, 32>>>(numbers);
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        return 7;
    for (int i = 1; i < count; i++)
        std::printf("[%s]", arguments[i]);
    for (int character; count > 1 && (character = std::getchar()) != EOF;)
        std::putchar(character);
    std::printf("%d\n", numbers[9]);
}
