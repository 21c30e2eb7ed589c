#include "capture/footprint.h"

#include "base/clock.h"
#include "capture/case_files.h"

#include <unistd.h>

/* Zeros come first, as they are harmless as indexes. The others are large, large and negative, and NaN. */
static const unsigned char poisons[] = {0x00, 0x7B, 0xFB, 0xFF};
enum { LARGE_POISON = 1, FINITE_POISONS = 3 };

/* Poison may make a kernel loop for ever. A search that runs out of time keeps more than it need. */
static const uint64_t LEAST_PATIENCE_NS = 1000000000, SEGMENT_SEARCH_NS = 4000000000,
                      WHOLE_SEARCH_NS = 20000000000;
enum { PATIENCE_FACTOR = 20 };

struct search {
    struct replay *replay;
    struct segment *segment;
    uint64_t patience_ns, deadline;
};

/* What the poisons did to one end of a segment, until one of them changed the output. */
struct attempt {
    size_t passed;
    struct trace writes;
};

static bool is_read(struct attempt attempt)
{
    return attempt.passed < COUNT_OF(poisons);
}

static bool try_end(const struct search *search, uint64_t offset, struct attempt *attempt)
{
    struct trace *all = &attempt->writes;
    for (*attempt = (struct attempt){.writes.first_unwritten = search->segment->bytes}; is_read(*attempt);
         attempt->passed++) {
        const struct trace_request request = {
            .offset = offset, .poison = poisons[attempt->passed], .patience_ns = search->patience_ns};
        struct trace one;
        struct result result;
        if (!replay_trace(search->replay, search->segment, request, &one, &result))
            return false;
        if (result.outcome != OUTCOME_OK)
            break;
        *all = (struct trace){MAX(all->end_of_writes, one.end_of_writes),
                              MIN(all->first_unwritten, one.first_unwritten),
                              all->repeats_values || one.repeats_values};
    }
    return true;
}

/* For a segment that is read somewhere. Most are read to their ends, so that is tried first. */
static bool find_end_of_use(const struct search *search, uint64_t *end)
{
    struct captured_case *captured = search->replay->captured;
    struct segment *segment = search->segment;
    const uint64_t unit = scalar_bytes(segment->element.type.scalar),
                   deadline = MIN(search->deadline, clock_ns() + SEGMENT_SEARCH_NS);
    uint64_t read = 0, unread = segment->bytes / unit,
             written = 0; /* in scalars: poison from the first changes the output */
    for (uint64_t next = unread - 1; next > read && clock_ns() < deadline;
         next = read + (unread - read) / 2) {
        struct attempt attempt;
        if (!try_end(search, next * unit, &attempt))
            return false;
        *(is_read(attempt) ? &read : &unread) = next;
        written = is_read(attempt) ? written : attempt.writes.end_of_writes;
    }
    if (unread > 2 * read + 1)
        texts_add(
            &captured->warnings, captured->arena,
            arena_printf(
                captured->arena,
                "finding how much of %s is used took too long, so more of it may be kept than is needed",
                segment->name));
    *end = MAX(unread * unit, written);
    segment->use.role = written ? ROLE_INOUT : segment->use.role;
    return true;
}

/* Keeps the segment's first `end` bytes, unless the launch touches the rest. */
static bool cut_at(const struct search *search, uint64_t end)
{
    struct segment *segment = search->segment;
    const struct trace_request request = {
        .offset = MIN(segment->bytes, round_up(MAX(end, 1), segment->element.bytes)),
        .is_fenced = true,
        .patience_ns = search->patience_ns};
    struct result result;
    if (!segment->may_be_pool || request.offset == segment->bytes)
        return true;
    if (!replay_trace(search->replay, segment, request, &(struct trace){0}, &result))
        return false;
    segment->use.bytes = result.outcome == OUTCOME_OK ? request.offset : segment->bytes;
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

/* `whole` is what poison in all of the segment did. One that only a NaN disturbs, as in y = x + 0 * y, needs
 * first values, but any will do. */
static bool settle_role(const struct search *search, struct attempt whole)
{
    struct use *use = &search->segment->use;
    if (whole.passed < FINITE_POISONS || !whole.writes.end_of_writes)
        return true;
    use->role = !is_read(whole) && whole.writes.first_unwritten >= use->bytes ? ROLE_OUT : ROLE_INOUT;
    return use->role == ROLE_OUT || !whole.writes.repeats_values || poison_start(search);
}

static bool trace_segment(const struct search *search)
{
    struct segment *segment = search->segment;
    struct attempt whole;
    segment->use.role = segment->end_of_changes ? ROLE_INOUT : ROLE_IN;
    if (segment->is_untraceable || (segment->is_const && !segment->end_of_changes && !segment->may_be_pool))
        return true;
    if (!try_end(search, 0, &whole))
        return false;
    uint64_t written = MAX(whole.writes.end_of_writes, segment->end_of_changes),
             read = is_read(whole) ? segment->bytes : 0;
    if (!read && !written && !is_pointed_to(search->replay->captured, segment)) {
        segment->use.bytes = 0;
        return true;
    }
    return (!read || !segment->may_be_pool || find_end_of_use(search, &read)) &&
           cut_at(search, MAX(read, written)) && settle_role(search, whole);
}

bool footprint_find(struct replay *replay)
{
    const struct captured_case *captured = replay->captured;
    struct search search = {.replay = replay,
                            .patience_ns =
                                MAX(LEAST_PATIENCE_NS, PATIENCE_FACTOR * job_time_ns(captured->job)),
                            .deadline = clock_ns() + WHOLE_SEARCH_NS};
    for (search.segment = captured->segments; search.segment < captured->segments + captured->segment_count;
         search.segment++)
        if (!trace_segment(&search))
            return false;
    return true;
}
