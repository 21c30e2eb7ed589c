/* Divides a captured launch's memory into the space's buffers: one from each pointer up to the next. */
#include "capture/case_files.h"

#include <stdlib.h>
#include <string.h>

/* With more than the first of these, allocations that only memory points to are joined. */
enum { FEW_SEGMENTS = 128, SEGMENT_LIMIT = 256, NAME_LENGTH_LIMIT = 100 };
static const uint64_t NEAR_BYTES = 256 << 10;

static bool holds(const struct seen_region *region, uint64_t address)
{
    return region->memory == MEMORY_ARRAY ? address == region->base : address - region->base < region->bytes;
}

/* An argument's, if there is one. */
static const struct reference_to *first_reference(const struct captured_case *captured,
                                                  const struct seen_region *region)
{
    for (size_t i = 0; i < captured->reference_count; i++)
        if (holds(region, captured->references[i].address))
            return &captured->references[i];
    return NULL;
}

static bool starts_region(const struct job *job, uint64_t address)
{
    for (size_t i = 0; i < job->region_count; i++)
        if (job->regions[i].base == address)
            return true;
    return false;
}

/* What a table points to is named after it, and has the type that its declaration shows. */
static void refer_to_pointed(struct captured_case *captured)
{
    const struct job *job = captured->job;
    size_t *counts = arena_new(captured->arena, job->region_count, sizeof *counts);
    for (size_t i = 0; i < MIN(job->pointer_count, SEGMENT_LIMIT); i++) {
        const struct seen_pointer *pointer = &job->pointers[i];
        if (job->pointer_count > FEW_SEGMENTS / 2 && !starts_region(job, pointer->address))
            continue; /* so many would cut their region into too many buffers */
        const struct reference_to *table = first_reference(captured, &job->regions[pointer->region]);
        const struct reference_to pointed = {
            pointer->address,
            arena_printf(captured->arena, "%.*s_%zu", NAME_LENGTH_LIMIT / 2, table ? table->name : "memory",
                         counts[pointer->region]++),
            table ? table->inner : unknown_element, unknown_element, .is_const = false};
        *ARENA_PUSH(captured->arena, captured->references, captured->reference_count) = pointed;
    }
}

static bool is_pointed_to(const struct captured_case *captured, const struct seen_region *region)
{
    for (size_t i = 0; i < captured->reference_count; i++)
        if (captured->references[i].is_argument && holds(region, captured->references[i].address))
            return true;
    for (size_t i = 0; i < captured->job->pointer_count; i++)
        if (holds(region, captured->job->pointers[i].address))
            return true;
    return false;
}

static bool is_in_source(const struct captured_case *captured, const char *name)
{
    for (size_t i = 0; i < captured->code->variable_count; i++)
        if (text_equal(captured->code->variables[i].name, name))
            return true;
    return false;
}

/* Libraries define many variables that nothing ever sets, and loading the code gives them their values. */
static bool is_needed_variable(const struct captured_case *captured, const struct seen_region *region,
                               const char *name)
{
    for (size_t i = 0; i < captured->segment_count; i++)
        if (captured->segments[i].memory == MEMORY_VARIABLE && text_equal(captured->segments[i].name, name))
            return false;
    if (region->change_count || is_in_source(captured, name))
        return true;
    for (const struct case_step *step = captured->steps; step < captured->steps + captured->job->step_count;
         step++)
        for (size_t i = 0; i < step->cubin.variable_count; i++)
            if (text_equal(step->cubin.variables[i].symbol, region->symbol))
                return !region_starts_as(captured, region, step->cubin.variables[i].initial);
    return true;
}

/* Where the segment that starts at `address` ends. Pointers within linked data do not divide it. */
static uint64_t next_cut(const struct captured_case *captured, const struct seen_region *region,
                         uint64_t address)
{
    uint64_t end = region->base + region->bytes;
    bool is_whole = region->memory == MEMORY_ARRAY || region->memory == MEMORY_VARIABLE;
    for (size_t i = 0; !is_whole && i < captured->reference_count; i++) {
        const struct reference_to *reference = &captured->references[i];
        if (reference->is_texture && holds(region, reference->address) && reference->address <= address)
            return region->base + region->bytes; /* a texture must lie in one buffer */
        if (reference->address > address && (reference->is_argument || !region->holds_pointers))
            end = MIN(end, reference->address);
    }
    /* A kernel may read a little before its pointer, and that should not keep all the pool before it. */
    bool is_far_lead =
        address == region->base && end < region->base + region->bytes && end - address > 2 * NEAR_BYTES;
    for (size_t i = 0; i < captured->reference_count; i++)
        is_far_lead &= captured->references[i].address != address;
    return is_far_lead ? end - NEAR_BYTES : end;
}

static bool same_element(struct element a, struct element b)
{
    return a.type.scalar == b.type.scalar && a.bytes == b.bytes;
}

/* It takes after the references to its start. What comes before a region's first pointer takes after that. */
static void characterise(const struct captured_case *captured, const struct seen_region *region,
                         struct segment *segment)
{
    for (const struct reference_to *at = captured->references;
         at && at < captured->references + captured->reference_count; at++) {
        bool is_inside = holds(region, at->address) && at->address - segment->address < segment->bytes;
        segment->references += is_inside && at->is_argument;
        segment->is_untraceable |= is_inside && at->is_texture;
        if (at->address != segment->address)
            continue;
        bool is_first = !segment->name;
        segment->name = is_first ? at->name : segment->name;
        segment->is_const = at->is_const && (is_first || segment->is_const);
        if (is_first || at->is_texture ||
            (!segment->element.is_known && !segment->element.fields &&
             !same_element(at->element, unknown_element)))
            segment->element = at->element;
    }
    for (size_t i = 0; !segment->name && i < captured->reference_count; i++) {
        const struct reference_to *next = &captured->references[i];
        if (holds(region, next->address) &&
            next->address - (segment->address + segment->bytes) <= NEAR_BYTES) {
            segment->name = arena_printf(captured->arena, "before_%s", next->name);
            segment->element = next->element;
        }
    }
    segment->name = segment->name ? segment->name : "memory";
    uint32_t unit = type_bytes(segment->element.type);
    if (segment->bytes % unit ||
        (region->memory != MEMORY_ARRAY && segment->address % scalar_bytes(segment->element.type.scalar)))
        segment->element = unknown_element;
}

static void divide_region(struct captured_case *captured, const struct seen_region *region)
{
    bool is_variable = region->memory == MEMORY_VARIABLE && !is_pointed_to(captured, region);
    for (uint64_t address = region->base, end = 0; end < region->base + region->bytes; address = end) {
        end = next_cut(captured, region, address);
        struct segment segment = {
            .address = address,
            .bytes = end - address,
            .memory = region->memory == MEMORY_VARIABLE && !is_variable ? MEMORY_DEVICE : region->memory,
            .element = unknown_element,
        };
        characterise(captured, region, &segment);
        segment.may_be_pool = region->is_cut || segment.bytes < region->bytes ||
                              (segment.references && region->bytes % POOL_GRANULE == 0);
        segment.is_untraceable |=
            is_variable || (region->holds_pointers && region->bytes % POOL_GRANULE && !region->is_cut);
        if (!is_variable || is_needed_variable(captured, region, segment.name))
            *ARENA_PUSH(captured->arena, captured->segments, captured->segment_count) = segment;
    }
}

static bool can_join(const struct segment *low, const struct segment *high)
{
    return !low->references && !high->references && low->memory == high->memory &&
           low->memory <= MEMORY_PINNED && high->address - (low->address + low->bytes) < POOL_GRANULE;
}

static void join_neighbours(struct captured_case *captured)
{
    size_t kept = 1;
    for (size_t i = 1; i < captured->segment_count; i++) {
        struct segment *last = &captured->segments[kept - 1];
        const struct segment *next = &captured->segments[i];
        if (!can_join(last, next)) {
            captured->segments[kept++] = *next;
            continue;
        }
        last->bytes = next->address + next->bytes - last->address;
        last->element = same_element(last->element, next->element) ? last->element : unknown_element;
        last->is_untraceable = true;
    }
    captured->segment_count = kept;
}

/* Letter case does not count, since the names become file names. */
static bool is_stem_used(const struct captured_case *captured, size_t count, const char *stem)
{
    for (size_t i = 0; i < count; i++)
        if (!strcasecmp(captured->segments[i].stem, stem))
            return true;
    return false;
}

static void name_uniquely(struct captured_case *captured, size_t index)
{
    struct segment *segment = &captured->segments[index];
    const char *wanted = arena_printf(captured->arena, "%.*s", NAME_LENGTH_LIMIT,
                                      text_to_name(captured->arena, segment->name));
    segment->stem = wanted;
    for (size_t number = 2; is_stem_used(captured, index, segment->stem); number++)
        segment->stem = arena_printf(captured->arena, "%s_%zu", wanted, number);
    if (segment->memory != MEMORY_VARIABLE)
        segment->name = segment->stem;
}

static int lowest_first(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

struct segment *case_segment_at(const struct captured_case *captured, uint64_t address)
{
    struct segment *found = NULL;
    for (size_t i = 0; i < captured->segment_count; i++) {
        struct segment *segment = &captured->segments[i];
        if (segment->memory == MEMORY_ARRAY ? address == segment->address
                                            : address - segment->address <= segment->bytes)
            found = segment;
    }
    return found;
}

/* A space needs an output. Where the launch changed nothing, tracing may yet find one. */
void case_reset_uses(struct captured_case *captured)
{
    bool any_changed = false;
    for (struct segment *segment = captured->segments; segment < captured->segments + captured->segment_count;
         segment++) {
        segment->use = (struct use){segment->bytes, segment->end_of_changes ? ROLE_INOUT : ROLE_IN, false};
        any_changed |= segment->end_of_changes > 0;
    }
    if (!any_changed)
        captured->segments->use.role = ROLE_INOUT;
}

bool case_divide(struct captured_case *captured)
{
    refer_to_pointed(captured);
    for (size_t i = 0; i < captured->job->region_count; i++)
        divide_region(captured, &captured->job->regions[i]);
    if (!captured->segment_count)
        return error_set(captured->err, ERROR_ANSWER, "it reaches no memory, so no variant could be checked");
    qsort(captured->segments, captured->segment_count, sizeof *captured->segments, lowest_first);
    if (captured->segment_count > FEW_SEGMENTS)
        join_neighbours(captured);
    if (captured->segment_count > SEGMENT_LIMIT)
        return error_set(captured->err, ERROR_ANSWER, "it reaches more separate buffers than the limit of %d",
                         SEGMENT_LIMIT);
    for (size_t i = 0; i < captured->segment_count; i++) {
        struct segment *segment = &captured->segments[i];
        name_uniquely(captured, i);
        /* A pointer to its end, as a range has, counts too. */
        for (size_t k = 0; k < captured->reference_count; k++)
            segment->references += captured->references[k].address == segment->address + segment->bytes &&
                                   case_segment_at(captured, captured->references[k].address) == segment;
        if (!segment_make_files(captured, segment))
            return false;
    }
    case_reset_uses(captured);
    return true;
}
