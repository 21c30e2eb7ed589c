#define EIGENVALUES_DEFINE_PARAMETERS
#include "eigenvalues_tuned.h"

#include "eigenvalues.cu"
EIGENVALUES_CHECK_PARAMETERS;

// The sizes are n and one of these.
enum matrix_kind { RANDOM, REPEATED, CLUSTERED, SPLIT, LAPLACIAN, ZERO, HUGE_NORM };

// The implicit QL method, which has nothing in common with bisection.
inline std::vector<double> eigenvalues_by_rotations(std::vector<double> d, std::vector<double> e)
{
    const int n = d.size();
    e.push_back(0);
    for (int top = 0; top < n;) {
        int end = top;
        while (end < n - 1 && std::fabs(e[end]) > 1e-16 * (std::fabs(d[end]) + std::fabs(d[end + 1])) + 1e-100)
            end++;
        if (end == top) {
            top++;
            continue;
        }
        const double half_gap = (d[top + 1] - d[top]) / (2 * e[top]);
        double lead = d[end] - d[top] + e[top] / (half_gap + std::copysign(std::hypot(half_gap, 1), half_gap));
        double sine = 1, cosine = 1, moved = 0;
        for (int i = end - 1; i >= top; i--) {
            const double bulge = sine * e[i], kept = cosine * e[i];
            e[i + 1] = std::hypot(bulge, lead);
            sine = bulge / e[i + 1];
            cosine = lead / e[i + 1];
            const double below = d[i + 1] - moved, turned = (d[i] - below) * sine + 2 * cosine * kept;
            moved = sine * turned;
            d[i + 1] = below + moved;
            lead = cosine * turned - kept;
        }
        d[top] -= moved;
        e[top] = lead;
        e[end] = 0;
    }
    std::sort(d.begin(), d.end());
    return d;
}

struct problem {
    long long n, kind;
    array<float> diagonal, off_diagonal, values;

    explicit problem(const long long *sizes) : n(sizes[0]), kind(sizes[1]), diagonal(n), off_diagonal(n - 1), values(n)
    {
        require(EIGENVALUES_VALID(n), "the size");
    }

    void fill()
    {
        const double size = kind == ZERO ? 0 : kind == HUGE_NORM ? 1e25 : 1;
        diagonal.randomise(-size, size);
        off_diagonal.randomise(-size, size);
        for (int i = 0; i < n; i++) {
            float unused = 0, &d = diagonal.host[i], &e = i < n - 1 ? off_diagonal.host[i] : unused;
            if (kind == REPEATED)
                d = i % 3 - 1, e = 0;
            else if (kind == CLUSTERED) // copies of Wilkinson's matrix, barely joined
                d = std::abs(i % 21 - 10) / 8.0f, e = i % 21 == 20 ? 1e-6f : 0.125f;
            else if (kind == SPLIT && i % 5 == 0)
                e = 0;
            else if (kind == LAPLACIAN)
                d = 2, e = -1;
        }
        diagonal.upload();
        off_diagonal.upload();
    }

    void launch()
    {
        eigenvalues<<<EIGENVALUES_GRID_X(n), EIGENVALUES_BLOCK_X>>>(values.device, diagonal.device, off_diagonal.device, n,
                                                                    EIGENVALUES_VALUE_tolerance(n));
    }

    bool is_right()
    {
        values.download();
        const auto want = eigenvalues_by_rotations({diagonal.host.begin(), diagonal.host.end()},
                                                   {off_diagonal.host.begin(), off_diagonal.host.end()});
        for (int i = 0; i < n; i++)
            if (!near(values.host[i], want[i], kind == HUGE_NORM ? 3e19 : 1e-5))
                return false;
        return true;
    }
};
