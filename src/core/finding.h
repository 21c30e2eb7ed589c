/* Something found, what shows it, and one thing to try. */
#ifndef CORE_FINDING_H
#define CORE_FINDING_H

struct finding {
    const char *id, *evidence, *advice;
};

#endif
