// Keeps the tensor cores busy with one type, which a WITH_ macro names. It does not compile where they lack the type.
// In a round, each warp multiplies 16 rows by 128 columns, 32 bytes deep. The operands are zeros, which draw the least
// power, so the clock stays at its highest.

#ifdef WITH_int8
typedef int sum_type;
#define SUM(i) "+r"(sums[i])
#elif defined WITH_float64_tensor
typedef double sum_type;
#define SUM(i) "+d"(sums[i])
#else
typedef float sum_type;
#define SUM(i) "+f"(sums[i])
#endif
#define SUMS_4(i) SUM(i), SUM(i + 1), SUM(i + 2), SUM(i + 3)
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)

#ifdef WITH_tf32
#define DEPTH "k8"
#define TYPES "f32.tf32.tf32"
#define SCALES ", 1, 1"
#elif defined WITH_float16
#define DEPTH "k16"
#define TYPES "f32.f16.f16"
#define SCALES ", 1, 1, 0"
#elif defined WITH_bfloat16
#define DEPTH "k16"
#define TYPES "f32.bf16.bf16"
#define SCALES ", 1, 1, 0"
#elif defined WITH_fp8
#define DEPTH "k32"
#define TYPES "f32.e4m3.e4m3"
#define SCALES ", 1, 1"
#elif defined WITH_int8
#define DEPTH "k32"
#define TYPES "s32.s8.s8"
#define SCALES ""
#endif

#if defined WITH_fp8 && __CUDA_ARCH__ >= 1000 && __CUDA_ARCH__ < 1200
#error mma.sync only imitates fp8 here
#endif

#if __CUDA_ARCH__ == 900 && !defined WITH_float64_tensor
// On Hopper only wgmma reaches the peak.
__device__ void multiply(sum_type (&sums)[64], unsigned rounds, unsigned zero)
{
    __shared__ __align__(128) unsigned columns[128 * 8];
    for (unsigned i = threadIdx.x; i < 128 * 8; i += blockDim.x)
        columns[i] = zero;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    const unsigned long long descriptor = __cvta_generic_to_shared(columns) / 16 | 8ull << 16 | 16ull << 32;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll 4
    for (unsigned round = 0; round < rounds; round++)
        asm volatile("wgmma.mma_async.sync.aligned.m64n128" DEPTH "." TYPES " {"
                     "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                     "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                     "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
                     "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                     "}, {%64, %64, %64, %64}, %65, 1" SCALES ";"
                     : SUMS_16(0), SUMS_16(16), SUMS_16(32), SUMS_16(48)
                     : "r"(zero), "l"(descriptor));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : SUMS_16(0), SUMS_16(16), SUMS_16(32), SUMS_16(48)::"memory");
}
#else
#ifdef WITH_int8
#define SUM_TYPE "s32"
#else
#define SUM_TYPE "f32"
#endif

// Eight columns. Older GPUs take them in smaller shapes.
__device__ void multiply_eight(sum_type *sums, unsigned zero)
{
#if defined WITH_float64_tensor && __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %4}, {%4}, {%0, %1, %2, %3};"
                 : SUMS_4(0) : "d"((double)zero));
#elif defined WITH_float64_tensor
    for (int i = 0; i < 4; i += 2)
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
                     : SUM(i), SUM(i + 1) : "d"((double)zero));
#elif defined WITH_int8 && __CUDA_ARCH__ < 800
    for (int i = 0; i < 8; i += 2)
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%2}, {%0, %1};"
                     : SUM(i % 4), SUM(i % 4 + 1) : "r"(zero));
#elif defined WITH_float16 && __CUDA_ARCH__ < 800
    for (int half = 0; half < 2; half++)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4}, {%4}, {%0, %1, %2, %3};"
                     : SUMS_4(0) : "r"(zero));
#else
    asm volatile("mma.sync.aligned.m16n8" DEPTH ".row.col." TYPES "." SUM_TYPE
                 " {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
                 : SUMS_4(0) : "r"(zero));
#endif
}

__device__ void multiply(sum_type (&sums)[64], unsigned rounds, unsigned zero)
{
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 64; i += 4)
            multiply_eight(sums + i, zero);
}
#endif

extern "C" __global__ void __launch_bounds__(256) gputune_tensor(sum_type *sink, unsigned rounds, unsigned zero)
{
    sum_type sums[64], total = 0;
#pragma unroll
    for (int i = 0; i < 64; i++)
        sums[i] = zero * (i + 1); // all differ, for all that the compiler knows
    multiply(sums, rounds, zero);
#pragma unroll
    for (int i = 0; i < 64; i++)
        total += sums[i];
    if (total < 0)
        *sink = total;
}
