/* What `gputune jit` finds: in a file, for a space, and in a run of a program. */
#ifndef JIT_JIT_H
#define JIT_JIT_H

#include "base/text.h"
#include "core/arch.h"
#include "core/finding.h"
#include "core/target.h"

enum code_kind { CODE_CUBIN, CODE_PTX, CODE_LTO_IR };

struct code_count {
    enum code_kind kind;
    struct arch arch;
    uint64_t count;
};
/* As in "sm_90a" or "compute_75". */
struct short_text code_name(enum code_kind kind, struct arch arch);

/* Worst last. */
enum fate { FATE_NO_GPU_CODE, FATE_NATIVE, FATE_UNKNOWN, FATE_JIT, FATE_CANNOT_RUN, FATE_COUNT };
const char *fate_name(enum fate fate) NEVER_NULL;

/* One file on one architecture. A container is the code of one translation unit, for all its targets. */
struct judgement {
    int32_t arch;
    enum fate fate;
    uint64_t containers[FATE_COUNT];
    uint64_t ptx_too_new; /* containers that fail only because the driver cannot read their PTX */
    int32_t ptx_version;  /* the newest of those: 90 for ISA 9.0 */
};

struct binary_report {
    const char *path;
    struct code_count *code; /* by kind, then target */
    size_t code_count;
    uint64_t unread_entries; /* of a kind that gputune does not know */
    bool debug;
    bool ran_through_jit; /* one of the audience's kernels is in PTX that needs JIT compilation */
    bool is_library;      /* it holds separate kernels for many GPUs, and picks among them */
    struct judgement *judgements;
    size_t judgement_count;
    /* From --measure. */
    uint64_t modules_timed, modules_refused, modules_left, jit_ns;
};

enum fate binary_fate(const struct binary_report *report);

/* One way from source to a first result. */
struct route {
    const char *name, *description;
    const char *failure; /* null if it was measured */
    double load_ns, time_ns;
    uint32_t load_samples;
};

enum { ROUTE_COUNT = 6 };

struct route_report {
    const char *space, *variant, *problem;
    bool is_winner;
    struct target target;
    double context_ns;
    struct texts warnings;            /* of the reference */
    struct route routes[ROUTE_COUNT]; /* the cubin's is first, and cold PTX's second */
};

/* What a program's run showed. */
struct observation {
    uint64_t compiles, cache_hits, cache_stores;
    uint64_t compile_ns, cache_ns, wall_ns;
    uint64_t nvrtc_compiles, nvrtc_ns; /* that the program asked for itself */
    uint64_t processes;                /* that used CUDA */
    int exit_status;
    bool cold;
    bool ran_through_jit; /* a kernel ran that has only PTX for this GPU */
    struct texts files;   /* that those processes had loaded */
    struct texts kernels; /* that they ran, by their linked names */
    struct finding *findings;
    size_t finding_count;
};

/* CUPTI reports no JIT work that the driver does before the program has a context. */
bool observation_has_jit(const struct observation *observation);
void observation_add(struct observation *observation, struct arena *arena, struct finding finding);

#endif
