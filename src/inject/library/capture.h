/* Picks one launch out of a program's, and saves it. It only reads, and waits only for that launch's stream.
 */
#ifndef INJECT_LIBRARY_CAPTURE_H
#define INJECT_LIBRARY_CAPTURE_H

#include "cuda/cupti.h"

/* Listens for the launch that the environment asks for. */
bool capture_start(struct cupti *cupti, struct error *err);

#endif
