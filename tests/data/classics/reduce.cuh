#define REDUCE_DEFINE_PARAMETERS
#include "reduce_tuned.h"

#include "reduce.cu"
REDUCE_CHECK_PARAMETERS;

struct problem {
    long long n;
    array<REAL> in, out, partial;

    explicit problem(const long long *sizes) : n(sizes[0]), in(n), out(1), partial(REDUCE_COUNT_partial(n))
    {
        require(REDUCE_VALID(n), "the size");
    }

    void fill() { in.randomise(0.5, 1); }

    void launch()
    {
        reduce<<<REDUCE_FIRST_GRID_X(n), REDUCE_FIRST_BLOCK_X>>>(partial.device, in.device, n);
        reduce<<<1, REDUCE_SECOND_BLOCK_X>>>(out.device, partial.device, REDUCE_VALUE_blocks(n));
    }

    bool is_right()
    {
        out.download();
        if (OP_IS_min)
            return out.host[0] == *std::min_element(in.host.begin(), in.host.end());
        long double sum = 0;
        for (REAL item : in.host)
            sum += item;
        return near(out.host[0], sum, sum * (sizeof(REAL) == 4 ? 2e-6 : 1e-13));
    }
};
