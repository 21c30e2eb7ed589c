#include "capture/footprint.h"

#include "base/clock.h"
#include "capture/case_files.h"

#include <unistd.h>

/* Zeros come first, as they are harmless as indexes. The others are large, large and negative, and NaN. */
static const unsigned char poisons[] = {0x00, 0x7B, 0xFB, 0xFF};
enum { LARGE_POISON = 1 };

/* Poison may make a kernel loop for ever. A search that runs out of time keeps more than it need. */
static const uint64_t LEAST_PATIENCE_NS = 1000000000, SEARCH_NS = 3000000000;
enum { PATIENCE_FACTOR = 20 };

struct search {
    struct replay *replay;
    struct segment *segment;
    uint64_t patience_ns;
};

/* `writes` is filled in only if that end is not read. */
static bool try_end(const struct search *search, uint64_t offset, bool *is_read, struct trace *writes)
{
    struct trace all = {.first_unwritten = search->segment->bytes};
    *is_read = false;
    for (size_t i = 0; i < COUNT_OF(poisons) && !*is_read; i++) {
        const struct trace_request request = {
            .offset = offset, .poison = poisons[i], .patience_ns = search->patience_ns};
        struct trace one;
        struct result result;
        if (!replay_trace(search->replay, search->segment, request, &one, &result))
            return false;
        *is_read = result.outcome != OUTCOME_OK;
        all = (struct trace){MAX(all.end_of_writes, one.end_of_writes),
                             MIN(all.first_unwritten, one.first_unwritten),
                             all.repeats_values || one.repeats_values};
    }
    if (!*is_read)
        *writes = all;
    return true;
}

static uint64_t whole_elements(const struct segment *segment, uint64_t bytes)
{
    uint64_t unit = segment->element.bytes;
    return MIN(segment->bytes, (bytes + unit - 1) / unit * unit);
}

/* For a segment that is read somewhere. Most are read to their ends, so that is tried first. */
static bool find_end_of_use(const struct search *search, uint64_t *end)
{
    const struct segment *segment = search->segment;
    const uint64_t unit = scalar_bytes(segment->element.type.scalar), deadline = clock_ns() + SEARCH_NS;
    uint64_t read = 0,
             unread = segment->bytes / unit; /* in scalars: poison from the first changes the output */
    struct trace writes = {0};
    for (uint64_t next = unread - 1; next > read && clock_ns() < deadline;
         next = read + (unread - read) / 2) {
        bool is_read = false;
        if (!try_end(search, next * unit, &is_read, &writes))
            return false;
        *(is_read ? &read : &unread) = next;
    }
    *end = MAX(unread * unit, writes.end_of_writes);
    if (writes.end_of_writes)
        search->segment->use.role = ROLE_INOUT;
    return true;
}

/* Otherwise a variant that left those values unwritten would pass. */
static bool poison_start(const struct search *search)
{
    const struct captured_case *captured = search->replay->captured;
    const struct trace_request request = {.poison = poisons[LARGE_POISON],
                                          .patience_ns = search->patience_ns,
                                          .copy_path =
                                              path_join(captured->arena, captured->job->folder, "left")};
    struct result result;
    if (!replay_trace(search->replay, search->segment, request, &(struct trace){0}, &result))
        return false;
    search->segment->use.starts_poisoned = result.outcome == OUTCOME_OK;
    bool ok = result.outcome != OUTCOME_OK ||
              segment_make_poisoned(captured, search->segment, request.copy_path, request.poison);
    unlink(request.copy_path);
    return ok;
}

static bool is_pointed_to(const struct captured_case *captured, const struct segment *segment)
{
    for (size_t i = 0; i < captured->job->pointer_count; i++)
        if (captured->job->pointers[i].address - segment->address < segment->bytes)
            return true;
    return segment->references > 0;
}

static bool settle_unread(const struct search *search, struct trace writes)
{
    struct segment *segment = search->segment;
    struct use *use = &segment->use;
    uint64_t end = MAX(writes.end_of_writes, segment->end_of_changes);
    if (!end && !is_pointed_to(search->replay->captured, segment))
        use->bytes = 0;
    else if (segment->may_be_pool)
        use->bytes = whole_elements(segment, MAX(end, 1));
    if (!end)
        return true;
    use->role = writes.first_unwritten >= use->bytes ? ROLE_OUT : ROLE_INOUT;
    return use->role == ROLE_OUT || !writes.repeats_values || poison_start(search);
}

static bool trace_segment(const struct search *search)
{
    struct segment *segment = search->segment;
    struct trace writes;
    bool is_read = false;
    uint64_t end = segment->bytes;
    segment->use.role = segment->end_of_changes ? ROLE_INOUT : ROLE_IN;
    if (segment->is_untraceable || (segment->is_const && !segment->end_of_changes && !segment->may_be_pool))
        return true;
    if (!try_end(search, 0, &is_read, &writes))
        return false;
    if (!is_read)
        return settle_unread(search, writes);
    if (segment->may_be_pool && !find_end_of_use(search, &end))
        return false;
    segment->use.bytes = whole_elements(segment, MAX(end, segment->end_of_changes));
    return true;
}

bool footprint_find(struct replay *replay)
{
    const struct captured_case *captured = replay->captured;
    uint64_t time_ns = 0;
    for (size_t i = 0; i < captured->job->step_count; i++)
        time_ns += captured->job->steps[i].time_ns;
    struct search search = {.replay = replay,
                            .patience_ns = MAX(LEAST_PATIENCE_NS, PATIENCE_FACTOR * time_ns)};
    for (search.segment = captured->segments; search.segment < captured->segments + captured->segment_count;
         search.segment++)
        if (!trace_segment(&search))
            return false;
    return true;
}
