// The kernels that timing needs.

// Empties the L2 cache by reading: writing would leave dirty lines for the timed kernel to pay for.
#ifdef WITH_sweep
KERNEL gputune_sweep(struct sweep_args args)
{
    bits64 seen = 0;
    for (bits64 i = FIRST_INDEX; i < args.bytes / 16; i += INDEX_STRIDE) {
        struct chunk chunk = ((const struct chunk *)args.base)[i];
        seen |= chunk.low | chunk.high;
    }
    if (seen)
        *(bits64 *)args.base = 0;
}
#endif

// Reads the same bytes again and again, past the L1 cache, to time the L2.
#ifdef WITH_reread
KERNEL gputune_reread(struct reread_args args)
{
    bits64 seen = 0;
#pragma unroll 1
    for (unsigned pass = 0; pass < args.passes; pass++) {
#pragma unroll 2
        for (unsigned i = FIRST_INDEX; i < args.bytes / 16; i += INDEX_STRIDE) {
            struct chunk chunk;
            asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];" : "=l"(chunk.low), "=l"(chunk.high) : "l"(args.base + 16ULL * i));
            seen += chunk.low ^ chunk.high;
        }
    }
    if (seen == 1)
        *(bits64 *)args.base = 0;
}
#endif

PORTABLE bits64 now_ns()
{
    bits64 time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

// Holds the stream until the host has queued what follows. It gives up, in case the host waits for it.
#ifdef WITH_gate
KERNEL gputune_gate(struct gate_args args)
{
    volatile struct gate *gate = (volatile struct gate *)args.gate;
    const bits64 pause_ns = 100000, start = now_ns();
    for (bits64 last = start, lost_ns = 0; (int)(gate->opened - args.ticket) < 0;) {
        bits64 now = now_ns();
        lost_ns += now - last > pause_ns ? now - last : 0;
        last = now;
        if (now - start > args.patience_ns) {
            gate->lost_ns = lost_ns;
            gate->gave_up = args.ticket;
            return;
        }
    }
}
#endif

template <typename Real> PORTABLE void multiply_add(struct arithmetic_args args)
{
    Real chains[8], factor = 1 - Real(args.rounds) * Real(1e-9), sum = 0;
    for (int i = 0; i < 8; i++)
        chains[i] = Real(threadIdx.x + i);
#pragma unroll 1
    for (unsigned round = 0; round < args.rounds; round++) {
#pragma unroll
        for (int i = 0; i < FLOPS_PER_ROUND / 2; i++)
            chains[i % 8] = fma(chains[i % 8], factor, Real(0.5));
    }
    for (int i = 0; i < 8; i++)
        sum += chains[i];
    if (sum < 0)
        *(bits64 *)args.sink = 0;
}

// With no rounds it is the empty kernel that shows the timer's floor.
#ifdef WITH_arithmetic
KERNEL gputune_arithmetic(struct arithmetic_args args)
{
    if (args.rounds && args.is_double)
        multiply_add<double>(args);
    else if (args.rounds)
        multiply_add<float>(args);
}
#endif
