// For the space files beside it, which are compiled and never run.
struct pair {
    int a, b;
};

struct members {
    float *y, *x, **planes, *read, *copy, **table, *inside;
    int n;
    pair two;
};

__device__ float symbol_y[64], symbol_x[64], symbol_read[64], symbol_copy[64], symbol_filled[4], *symbol_table[3];
__constant__ int symbol_n;
__constant__ pair symbol_nested;

__global__ void simple(float *out) {}

__global__ void own_arguments(float *, float *, float **, float *, float *, float **, float *, int, pair) {}

__global__ void every_kind(float *, float *, float **, float *, float *, float **, float *, int, pair, members, unsigned char *) {}
