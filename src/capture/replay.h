/* Writes a captured launch's space file in one of its forms, and runs its baseline. */
#ifndef CAPTURE_REPLAY_H
#define CAPTURE_REPLAY_H

#include "capture/case.h"
#include "measure/shortlist.h"

/* Set the first three, and zero the rest. */
struct replay {
    struct captured_case *captured;
    struct session *session; /* with its GPU open, and no compilers */
    const char *cupti;

    struct result result;  /* a fault in the space file, such as a missing header, is a skip */
    struct texts warnings; /* of this form */
    struct spec *spec;
    struct shortlist shortlist;
    struct candidate *baseline; /* null unless the data is loaded */
};

struct replay_times {
    double cold_ns, warm_ns;               /* as a tuning would time it */
    double cold_kernel_ns, warm_kernel_ns; /* without the timer's floor, as the program's launch was timed */
};

const char *case_space_name(const struct captured_case *captured) NEVER_NULL;
/* `verdict` goes in its first line. */
bool case_write_space(struct captured_case *captured, struct case_form form, const char *verdict,
                      struct texts *warnings);

/* Each of these is false only for an error; how the launch went is in `result`. The first compiles and loads,
 * and closes any earlier form. The others need the last result to be ok. */
bool replay_load(struct replay *replay, struct case_form form);
/* As a tuning would check it. */
bool replay_check(struct replay *replay);
bool replay_time(struct replay *replay, struct replay_times *times);
/* One launch of a loaded form, with the segment poisoned from `request.offset` on. It leaves the replay's
 * result alone. */
bool replay_trace(struct replay *replay, const struct segment *segment, struct trace_request request,
                  struct trace *trace, struct result *result);
void replay_close(struct replay *replay);

#endif
