#pragma once

namespace config
{
constexpr int kThreads = 32;
constexpr int kRadius = 2;
constexpr int kRepeats = 20;
} // namespace config

void smooth_on_gpu(float *y, const float *x, int n);
