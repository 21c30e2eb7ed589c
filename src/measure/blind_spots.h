/* Warns where the check would pass outputs that are plainly wrong, on every kind of data. */
#ifndef MEASURE_BLIND_SPOTS_H
#define MEASURE_BLIND_SPOTS_H

#include "measure/checker.h"

/* The checker must be loaded. */
bool warn_of_blind_spots(struct checker *checker, struct texts *warnings, struct error *err);

#endif
