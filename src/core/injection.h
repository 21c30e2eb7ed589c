/* How gputune and its injected library find each other. */
#ifndef CORE_INJECTION_H
#define CORE_INJECTION_H

#define INJECTION_LIBRARY "libgputune-inject.so"
#define INJECTION_FOLDER "GPUTUNE_INJECTION_FOLDER"
#define INJECTION_CUPTI "GPUTUNE_INJECTION_CUPTI"
#define INJECTION_LOG_EXTENSION ".log"

#endif
