/* What a program gives the driver to load: a fat binary, PTX text or a cubin, by its address alone. */
#ifndef SOURCE_MODULE_IMAGE_H
#define SOURCE_MODULE_IMAGE_H

#include "base/file.h"

/* All its bytes. A cubin has no PTX, so it gives none. */
struct mapping module_image_measure(const unsigned char *image);
/* The same in a file, which the driver has just accepted. */
bool module_image_read(const char *path, struct buf *image);

#endif
