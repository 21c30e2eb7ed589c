#define MATMUL_DEFINE_PARAMETERS
#include "matmul_tuned.h"

#include "matmul.cu"
MATMUL_CHECK_PARAMETERS;

struct problem {
    long long m, n, k;
    array<float> a, b, c;

    explicit problem(const long long *sizes) : m(sizes[0]), n(sizes[1]), k(sizes[2]), a(m * k), b(k * n), c(m * n)
    {
        require(MATMUL_VALID(m, n, k), "the size");
        allow_shared(matmul, MATMUL_SHARED_BYTES(m, n, k));
    }

    void fill()
    {
        a.randomise(-1, 1);
        b.randomise(-1, 1);
    }

    void launch()
    {
        matmul<<<MATMUL_GRID_X(m, n, k), MATMUL_BLOCK_X, MATMUL_SHARED_BYTES(m, n, k)>>>(c.device, a.device, b.device, m, n, k);
    }

    // Past a thousand rows, the host checks every 251st.
    bool is_right()
    {
        c.download();
        for (long long row = 0; row < m; row += m > 1000 ? 251 : 1) {
            std::vector<double> sums(n);
            for (long long i = 0; i < k; i++)
                for (long long column = 0; column < n; column++)
                    sums[column] += (double)a.host[row * k + i] * b.host[i * n + column];
            for (long long column = 0; column < n; column++)
                if (!near(c.host[row * n + column], sums[column], 2e-7 * k))
                    return false;
        }
        return true;
    }
};
