/* A process's place in a cluster job, from the launcher's environment or from --shard. */
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include "tune/tuning.h"

struct placement {
    struct shard shard;
    uint64_t local_rank; /* among the job's processes on this machine */
};

/* `text` is `auto`, or as in "2/8". */
bool placement_read(const char *text, struct placement *placement, struct error *err);
/* Launchers often bind a rank to one core. Null unless it has far fewer `cores` than are `online`. */
const char *placement_warning(uint32_t cores, long online, struct arena *arena);

#endif
