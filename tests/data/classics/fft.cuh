#define FFT_DEFINE_PARAMETERS
#include "fft_tuned.h"

#include "fft.cu"
FFT_CHECK_PARAMETERS;

struct problem {
    long long batch;
    array<REAL> in, out, roots;
    std::vector<std::complex<double>> exact_roots;

    explicit problem(const long long *sizes)
        : batch(sizes[0]), in(FFT_COUNT_in(batch)), out(FFT_COUNT_out(batch)), roots(FFT_COUNT_roots(batch))
    {
        require(FFT_VALID(batch), "the size");
        allow_shared(fft, FFT_SHARED_BYTES(batch));
        for (int j = 0; j < POINTS; j++) {
            exact_roots.push_back(std::polar(1.0, -2 * M_PI * j / POINTS));
            roots.host[2 * j] = exact_roots[j].real();
            roots.host[2 * j + 1] = exact_roots[j].imag();
        }
        roots.upload();
    }

    void fill() { in.randomise(-1, 1); }

    void launch()
    {
        fft<<<FFT_GRID_X(batch), FFT_BLOCK_X, FFT_SHARED_BYTES(batch)>>>(out.device, in.device, roots.device, batch);
    }

    // The host checks the last transform, and up to 16 more spread over the batch.
    bool is_right()
    {
        out.download();
        const double tolerance = std::sqrt(POINTS) * (sizeof(REAL) == 4 ? 5e-6 : 1e-13);
        for (long long transform = batch - 1; transform >= 0; transform -= batch / 16 + 1) {
            const REAL *signal = &in.host[2 * POINTS * transform], *got = &out.host[2 * POINTS * transform];
            for (int f = 0; f < POINTS; f++) {
                std::complex<double> sum = 0;
                for (int j = 0; j < POINTS; j++)
                    sum += std::complex<double>(signal[2 * j], signal[2 * j + 1]) * exact_roots[f * j % POINTS];
                if (!near(got[2 * f], sum.real(), tolerance) || !near(got[2 * f + 1], sum.imag(), tolerance))
                    return false;
            }
        }
        return true;
    }
};
