#include "base/shared_memory.h"

#include "base/text.h"

#include <sys/mman.h>
#include <unistd.h>

bool shared_memory_create(struct shared_memory *memory, uint64_t bytes, struct error *err)
{
    int descriptor = memfd_create("gputune", MFD_CLOEXEC);
    if (descriptor >= 0)
        *memory = (struct shared_memory){.bytes = MAX(bytes, 1), .descriptor = descriptor};
    return (descriptor >= 0 && ftruncate(descriptor, (off_t)memory->bytes) == 0) ||
           error_errno(err, "cannot share %s with another process", format_bytes(bytes).text);
}

bool shared_memory_map(struct shared_memory *memory, bool is_writable, struct error *err)
{
    void *start = mmap(NULL, memory->bytes, PROT_READ | (is_writable ? PROT_WRITE : 0), MAP_SHARED,
                       memory->descriptor, 0);
    if (start == MAP_FAILED)
        return error_errno(err, "cannot map %s of shared memory", format_bytes(memory->bytes).text);
    memory->address = (uint64_t)start;
    return true;
}

void shared_memory_close(struct shared_memory *memory)
{
    if (memory->address)
        munmap((void *)memory->address, memory->bytes);
    if (memory->bytes)
        close(memory->descriptor);
    *memory = (struct shared_memory){0};
}
