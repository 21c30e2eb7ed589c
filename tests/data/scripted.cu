// For the stand-in driver, which reads the behaviour and the time from the arguments and runs none of this.
#ifndef SALT
#define SALT 0
#endif
static_assert(SALT >= 0, "this variant does not compile");

extern "C" __global__ void scripted(float *y, float *x, int n, int behaviour, float microseconds)
{
    y[threadIdx.x] = x[n] + behaviour * microseconds + SALT;
}
