// What scan means: out[i] = in[0] + ... + in[i - 1], wrapping round.
// One thread would take seconds, so each takes a chunk, whose first output holds its running total meanwhile.

constexpr unsigned long long chunk = 4096;

extern "C" __global__ void sum_chunks(int *out, const int *in, unsigned long long n)
{
    const unsigned long long start = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
    unsigned sum = 0;
    for (unsigned long long i = start; i < start + chunk && i < n; i++)
        sum += in[i];
    if (start < n)
        out[start] = sum;
}

extern "C" __global__ void scan_chunk_sums(int *out, unsigned long long n)
{
    unsigned sum = 0;
    for (unsigned long long i = 0; i < n; i += chunk) {
        const unsigned next = sum + out[i];
        out[i] = sum;
        sum = next;
    }
}

extern "C" __global__ void scan_chunks(int *out, const int *in, unsigned long long n)
{
    const unsigned long long start = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
    for (unsigned long long i = start + 1; i < start + chunk && i < n; i++)
        out[i] = (unsigned)out[i - 1] + in[i - 1];
}
