/* Finds the containers of GPU code in a file. */
#ifndef JIT_FATBIN_H
#define JIT_FATBIN_H

#include "jit/fatbin_container.h"

/* Reads executables, libraries, objects, archives, fat binaries, cubins and PTX. */
bool fatbin_scan(struct mapping file, struct visitor visitor, struct error *err);

#endif
