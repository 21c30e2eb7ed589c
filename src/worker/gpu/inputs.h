/* Fills a dataset's buffers: draws or reads its inputs, and runs its set-up. */
#ifndef WORKER_GPU_INPUTS_H
#define WORKER_GPU_INPUTS_H

#include "worker/gpu/dataset.h"

/* How the random inputs differ from those of the example in use. Zero-initialised, they do not. */
struct alteration {
    double nudge; /* moves each float by up to this share of itself, or by its type's step if that is more */
    uint32_t round;
    const struct buffer *redrawn; /* gets other data altogether; may be null */
};

/* A fill or a set-up that fails sets the result. `changed` may be null; it gets the variables that the set-up
 * changes and the space does not list. */
bool inputs_make(struct gpu *gpu, struct dataset *dataset, struct alteration alteration,
                 struct texts *changed);
/* What one field of a random input is filled with. */
struct pattern inputs_pattern(const struct dataset *dataset, const struct buffer *buffer,
                              const struct field *field, struct alteration alteration);
/* Writes a file's elements to the planes of this buffer. */
bool inputs_upload_file(struct gpu *gpu, const struct dataset *dataset, size_t index,
                        const struct data_file *file);

#endif
