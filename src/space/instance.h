/* A spec at one problem on one GPU: its space, its baseline, its workloads, and each point's variant. */
#ifndef SPACE_INSTANCE_H
#define SPACE_INSTANCE_H

#include "space/spec.h"

struct instance {
    struct arena arena;
    const struct spec *spec;
    const struct target *target;
    struct space *space;
    uint64_t baseline;
    const char *baseline_warning; /* if this problem or GPU rules the usual baseline out; otherwise null */
    /* The baseline of the file as written, which --set does not move. References are built with it. */
    const struct value *written_baseline;
    bool written_baseline_valid;
    size_t size_count; /* the tuned size, then the `also_at` sizes */
    const struct value **problems;
    struct workload *workloads;
};

/* Only the space, which may be empty. */
struct space *spec_space(const struct spec *spec, const struct value *problem, const struct target *target,
                         struct error *err);

/* All that it is given must outlive it. Fails if no point is valid, or the spec is `unusable`. */
struct instance *instance_new(const struct spec *spec, const struct value *problem,
                              const struct target *target, struct error *err);
void instance_free(struct instance *instance);

/* A variant past the device's limits is no error: `result` then says why it is skipped. */
bool instance_variant(const struct instance *instance, const struct value *values, struct arena *arena,
                      struct variant *variant, struct result *result, struct error *err);

#endif
