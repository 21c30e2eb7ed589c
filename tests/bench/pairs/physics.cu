// All-pairs forces, stencils, and a step in time.
#include "common.cuh"

struct vector {
    wide x, y, z;
};

// Softened gravity on one body, from every `stride`th body. Positions are x, y and z in turn.
template <bool Fast>
__device__ vector pull(const real *positions, const real *masses, int n, int body, int first, int stride)
{
    vector sum = {0, 0, 0};
    for (int other = first; other < n; other += stride) {
        const wide x = positions[3 * other] - positions[3 * body];
        const wide y = positions[3 * other + 1] - positions[3 * body + 1];
        const wide z = positions[3 * other + 2] - positions[3 * body + 2];
        const wide square = x * x + y * y + z * z + wide(1e-4);
        const wide inverse = Fast ? rsqrt(square) : 1 / sqrt(square);
        const wide strength = masses[other] * inverse * inverse * inverse;
        sum = {sum.x + strength * x, sum.y + strength * y, sum.z + strength * z};
    }
    return sum;
}

__device__ void store(real *forces, int body, vector force)
{
    forces[3 * body] = force.x;
    forces[3 * body + 1] = force.y;
    forces[3 * body + 2] = force.z;
}

template <bool Fast> __global__ void forces_serial(real *forces, const real *positions, const real *masses, int n)
{
    const int body = thread_index();
    if (body < n)
        store(forces, body, pull<Fast>(positions, masses, n, body, 0, 1));
}

// A block of one warp takes a body.
extern "C" __global__ void forces_warp(real *forces, const real *positions, const real *masses, int n)
{
    const vector own = pull<false>(positions, masses, n, blockIdx.x, threadIdx.x, 32);
    const vector force = {warp_sum(own.x), warp_sum(own.y), warp_sum(own.z)};
    if (threadIdx.x == 0)
        store(forces, blockIdx.x, force);
}

// On a square grid that wraps round.
template <bool Differences> __global__ void laplacian(real *out, const real *in, int side)
{
    const int at = thread_index(), x = at % side, y = at / side;
    if (y >= side)
        return;
    const wide centre = in[at];
    const wide west = in[y * side + (x + side - 1) % side], east = in[y * side + (x + 1) % side];
    const wide north = in[(y + side - 1) % side * side + x], south = in[(y + 1) % side * side + x];
    if (Differences)
        out[at] = ((west - centre) + (east - centre)) + ((north - centre) + (south - centre));
    else
        out[at] = west + east + north + south - 4 * centre;
}

// The last line of a Runge-Kutta step. `slopes` holds the four stages, one after another.
template <bool SumFirst> __global__ void advance(real *state, const real *slopes, real step, int n)
{
    const int i = thread_index();
    if (i >= n)
        return;
    if (SumFirst) {
        state[i] += step / 6 * (slopes[i] + 2 * slopes[n + i] + 2 * slopes[2 * n + i] + slopes[3 * n + i]);
        return;
    }
    state[i] += step / 6 * slopes[i];
    state[i] += step / 3 * slopes[n + i];
    state[i] += step / 3 * slopes[2 * n + i];
    state[i] += step / 6 * slopes[3 * n + i];
}
