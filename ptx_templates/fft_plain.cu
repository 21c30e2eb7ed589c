// What fft means: out[f] is the sum over j of in[j] exp(-2 pi i f j / POINTS).
// A thread sums one output, in double precision, by Horner's rule.

extern "C" __global__ void fft_plain(REAL *out, const REAL *in, unsigned long long batch)
{
    const unsigned long long point = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (point >= batch * POINTS)
        return;
    const REAL *signal = in + 2 * (point - point % POINTS);
    double sine, cosine, re = 0, im = 0;
    sincospi(-2.0 * (point % POINTS) / POINTS, &sine, &cosine);
    for (int j = POINTS - 1; j >= 0; j--) {
        const double next_re = re * cosine - im * sine + signal[2 * j];
        im = re * sine + im * cosine + signal[2 * j + 1];
        re = next_re;
    }
    out[2 * point] = re;
    out[2 * point + 1] = im;
}
