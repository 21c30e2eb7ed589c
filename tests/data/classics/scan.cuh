#define SCAN_DEFINE_PARAMETERS
#include "scan_tuned.h"

#include "scan.cu"
SCAN_CHECK_PARAMETERS;

struct problem {
    long long n;
    array<int> in, out;
    array<unsigned long long> status;
    array<unsigned> totals;

    explicit problem(const long long *sizes)
        : n(sizes[0]), in(n), out(n), status(SCAN_COUNT_status(n)), totals(SCAN_COUNT_totals(n))
    {
        require(SCAN_VALID(n), "the size");
    }

    void fill() { in.randomise(-2e9, 2e9); }

    void launch()
    {
#if SCAN_PARAM_PASSES == 1
        cudaMemsetAsync(status.device, 0, status.bytes());
        scan_at_once<<<SCAN_ONCE_GRID_X(n), SCAN_ONCE_BLOCK_X>>>(out.device, in.device, n, status.device);
#else
        scan_totals<<<SCAN_TOTALS_GRID_X(n), SCAN_TOTALS_BLOCK_X>>>(totals.device, in.device, n);
        scan_runs<<<SCAN_RUNS_GRID_X(n), SCAN_RUNS_BLOCK_X>>>(out.device, in.device, n, totals.device);
#endif
    }

    bool is_right()
    {
        out.download();
        unsigned sum = 0;
        for (long long i = 0; i < n; sum += in.host[i++])
            if ((unsigned)out.host[i] != sum)
                return false;
        return true;
    }
};
