/* The embedded header's functions that encode tensor maps. */
#ifndef EXPORT_HEADER_TENSOR_MAPS_H
#define EXPORT_HEADER_TENSOR_MAPS_H

#include "export/header_writer.h"

/* One for each map in the argument, which is declared in this step, or in none if that is empty. */
void header_write_encoders(struct header *header, const struct argument_spec *argument, const char *step);
/* As in "hgemm_wgmma_encode_a_map". */
const char *header_encoder_name(struct header *header, const struct argument_spec *map,
                                const char *step) NEVER_NULL;

#endif
