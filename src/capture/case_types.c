/* Gives a captured launch's bytes names and types, from the signature and the source. */
#include "capture/case.h"
#include "space/draft/guess.h"

#include <stdlib.h>
#include <string.h>

enum { POINTER_BYTES = 8, STRUCT_DEPTH_LIMIT = 4, FIELD_LIMIT = 256 };

static const char *const handle_types[] = {"cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject",
                                           "CUsurfObject", "CUtensorMap"};

struct layout {
    size_t size, alignment; /* the size is zero where the source does not show it */
};

static const char *instantiate(const struct captured_case *captured, const char *type)
{
    const struct texts *arguments = &captured->signature.template_arguments;
    for (size_t i = 0;
         captured->kernel && i < MIN(captured->kernel->template_parameters.count, arguments->count); i++)
        if (text_equal(captured->kernel->template_parameters.items[i].name, type))
            return arguments->items[i];
    return type;
}

static bool parse_type(const struct captured_case *captured, const char *name, struct type *type)
{
    return type_parse(instantiate(captured, name), type, &(struct error){0});
}

/* A mangled name has the types as they were compiled, and the source has the names. */
static struct declaration declare(const struct captured_case *captured, size_t index)
{
    bool is_outlined =
        captured->kernel && captured->kernel->parameters.count == captured->seen->parameter_count;
    struct declaration declared =
        is_outlined ? captured->kernel->parameters.items[index]
                    : (struct declaration){.name = arena_printf(captured->arena, "argument_%zu", index + 1),
                                           .type = "",
                                           .role = ROLE_INOUT};
    for (size_t i = 0; i < COUNT_OF(handle_types); i++)
        if (text_equal(declared.type, handle_types[i]))
            return declared;
    if (captured->signature.parameters.count != captured->seen->parameter_count)
        return declared;
    const char *text = captured->signature.parameters.items[index], *qualifier = strstr(text, " const");
    declared.type = text_trim(captured->arena, text,
                              MIN(strcspn(text, "*"), qualifier ? (size_t)(qualifier - text) : SIZE_MAX));
    declared.pointers = 0;
    for (; *text; text++)
        declared.pointers += *text == '*';
    return declared;
}

static size_t length_of(const struct captured_case *captured, const struct declaration *declared)
{
    const char *length = declared->length ? guess_length(&captured->code->outline, captured->arena,
                                                         instantiate(captured, declared->length))
                                          : "1";
    return length && *length != '-' ? MIN(strtoull(length, NULL, 10), UINT16_MAX) : 0;
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* Arrays of pointers and of structs are left to the raw form. */
static struct layout layout_of(const struct captured_case *captured, const struct declaration *declared,
                               int depth)
{
    struct type type;
    const struct declarations *fields =
        outline_fields(&captured->code->outline, instantiate(captured, declared->type));
    if (declared->pointers)
        return (struct layout){declared->length ? 0 : POINTER_BYTES, POINTER_BYTES};
    if (parse_type(captured, declared->type, &type))
        return (struct layout){length_of(captured, declared) * type_bytes(type), type_alignment(type)};
    struct layout whole = {0, 1};
    for (size_t i = 0; fields && !declared->length && depth < STRUCT_DEPTH_LIMIT && i < fields->count; i++) {
        struct layout field = layout_of(captured, &fields->items[i], depth + 1);
        if (!field.size || !text_is_name(fields->items[i].name) || fields->count > FIELD_LIMIT ||
            whole.size > UINT16_MAX)
            return (struct layout){0, 1};
        whole = (struct layout){round_up(whole.size, field.alignment) + field.size,
                                MAX(whole.alignment, field.alignment)};
    }
    return (struct layout){round_up(whole.size, whole.alignment), whole.alignment};
}

static bool is_handle(const struct captured_case *captured, const struct declaration *declared, int depth)
{
    const struct declarations *fields =
        depth < STRUCT_DEPTH_LIMIT ? outline_fields(&captured->code->outline, declared->type) : NULL;
    for (size_t i = 0; i < COUNT_OF(handle_types); i++)
        if (text_starts(declared->type, handle_types[i]))
            return true;
    for (size_t i = 0; fields && i < MIN(fields->count, FIELD_LIMIT); i++)
        if (!fields->items[i].pointers && is_handle(captured, &fields->items[i], depth + 1))
            return true;
    return false;
}

/* A struct of one kind of number is compared as those numbers. */
static bool element_of(const struct captured_case *captured, const char *name, enum scalar *scalar)
{
    struct type type = {SCALAR_UINT8, 1};
    const struct declarations *fields = outline_fields(&captured->code->outline, instantiate(captured, name));
    bool known = fields ? fields->count > 0 : parse_type(captured, name, &type);
    for (size_t i = 0; fields && known && i < fields->count; i++) {
        enum scalar earlier = type.scalar;
        known = !fields->items[i].pointers && parse_type(captured, fields->items[i].type, &type) &&
                (!i || earlier == type.scalar);
    }
    *scalar = known ? type.scalar : SCALAR_UINT8;
    return known;
}

/* Letter case does not count, since the names become file names. */
static bool is_name_used(const struct captured_case *captured, const char *name)
{
    for (size_t i = 0; i < captured->seen->region_count; i++)
        if (captured->usages[i].name && !strcasecmp(captured->usages[i].name, name))
            return true;
    return false;
}

static const char *unused_name(const struct captured_case *captured, const char *wanted)
{
    const char *name = wanted;
    for (size_t number = 2; is_name_used(captured, name); number++)
        name = arena_printf(captured->arena, "%s_%zu", wanted, number);
    return name;
}

static bool reach(struct captured_case *captured, struct link link, const struct declaration *declared,
                  const char *name);

/* Why a region that holds pointers cannot be written as a table; or null. */
static const char *table_obstacle(const struct seen_region *region)
{
    if (region->end_of_changes)
        return "the kernel changes it";
    if (region->has_unfollowed)
        return "its allocation is larger than the limit of 32 KiB for a table of pointers";
    return region->bytes % POINTER_BYTES ? "is not made of 8-byte words" : NULL;
}

/* Numbers may look like addresses, so pointers are followed only where the type allows them. */
static bool follow_table(struct captured_case *captured, size_t index, const struct declaration *declared)
{
    const struct seen_region *region = &captured->seen->regions[index];
    struct usage *usage = &captured->usages[index];
    struct type type;
    bool is_data = declared->pointers <= 1 && parse_type(captured, declared->type, &type) &&
                   (type_bytes(type) < POINTER_BYTES || type.lanes > 1 || scalar_is_float(type.scalar));
    if (is_data || usage->is_table || (!region->links.count && !region->has_unfollowed))
        return true;
    const char *obstacle = table_obstacle(region);
    if (obstacle)
        return error_set(captured->err, ERROR_ANSWER, "%s holds device pointers, and %s", usage->name,
                         obstacle);
    usage->is_table = true;
    const struct declaration element = {.type = declared->pointers > 1 ? declared->type : "",
                                        .pointers = MAX(declared->pointers, 2) - 1,
                                        .role = ROLE_INOUT};
    for (size_t i = 0; i < region->links.count; i++) {
        struct link link = region->links.items[i];
        if (!reach(captured, link, &element,
                   arena_printf(captured->arena, "%s_%llu", text_to_name(captured->arena, usage->name),
                                (unsigned long long)link.at / POINTER_BYTES)))
            return false;
    }
    return true;
}

static bool reach(struct captured_case *captured, struct link link, const struct declaration *declared,
                  const char *name)
{
    if (link.is_host)
        return error_set(captured->err, ERROR_ANSWER, "%s points to host memory", name);
    struct usage *usage = &captured->usages[link.region];
    if (captured->seen->regions[link.region].symbol[0])
        return error_set(captured->err, ERROR_ANSWER, "%s points into the device variable %s", name,
                         captured->seen->regions[link.region].symbol);
    struct view *view = ARENA_PUSH(captured->arena, usage->views, usage->view_count);
    view->into = link.into;
    view->is_known = declared->pointers == 1 && element_of(captured, declared->type, &view->scalar);
    /* The source shows little of how it uses what structs and tables point to; the re-run settles that. */
    bool only_written = declared->role == ROLE_OUT ||
                        (!declared->name && captured->seen->regions[link.region].end_of_changes);
    usage->is_write_only = only_written && (usage->is_write_only || !usage->references);
    usage->references++;
    usage->name = usage->name ? usage->name : unused_name(captured, name);
    return follow_table(captured, link.region, declared);
}

static const struct link *link_at(const struct seen_parameter *parameter, size_t at)
{
    for (size_t i = 0; i < parameter->links.count; i++)
        if (parameter->links.items[i].at == at)
            return &parameter->links.items[i];
    return NULL;
}

static bool describe_pointer(struct captured_case *captured, const struct link *link,
                             const struct declaration *declared, struct member *member)
{
    member->type = (struct type){SCALAR_UINT64, 1};
    member->count = 1;
    if (!link)
        return !memcmp(member->bytes, &(uint64_t){0}, POINTER_BYTES) ||
               error_set(captured->err, ERROR_ANSWER,
                         "%s points to no device memory; it may be a host pointer, or freed", member->name);
    member->kind = MEMBER_POINTER;
    member->link = *link;
    return reach(captured, *link, declared, member->name);
}

/* Where the source does not show a layout: its pointers, and between them its plain words. */
static bool describe_raw(struct captured_case *captured, const struct seen_parameter *parameter,
                         struct member *member)
{
    const enum scalar word = parameter->size % 4 ? SCALAR_UINT8 : SCALAR_UINT32;
    member->kind = MEMBER_STRUCT;
    for (size_t at = 0, end = 0; at < parameter->size; at = end) {
        const struct link *link = word == SCALAR_UINT32 ? link_at(parameter, at) : NULL;
        for (end = at + POINTER_BYTES; !link && end < parameter->size && !link_at(parameter, end);)
            end += POINTER_BYTES;
        end = MIN(end, parameter->size);
        struct member *field = ARENA_PUSH(captured->arena, member->fields, member->field_count);
        *field = (struct member){.name = arena_printf(captured->arena, "%s_at_%zu", member->name, at),
                                 .bytes = parameter->bytes + at,
                                 .type = {word, 1},
                                 .count = (end - at) / scalar_bytes(word)};
        if (link &&
            !describe_pointer(captured, link,
                              &(struct declaration){.type = "", .pointers = 1, .role = ROLE_INOUT}, field))
            return false;
    }
    return true;
}

static bool describe_member(struct captured_case *captured, const struct seen_parameter *parameter, size_t at,
                            struct declaration declared, int depth, struct member *member)
{
    *member = (struct member){.name = declared.name, .bytes = parameter->bytes + at};
    const struct link *link = link_at(parameter, at);
    bool is_number = !declared.pointers && parse_type(captured, declared.type, &member->type);
    if (depth)
        declared.name = NULL;
    bool is_one_number = is_number && !declared.length && member->type.lanes == 1;
    bool is_64_bits = member->type.scalar == SCALAR_UINT64 || member->type.scalar == SCALAR_INT64;
    bool is_address_as_integer = link && is_one_number && is_64_bits;
    if (declared.pointers || is_address_as_integer)
        return describe_pointer(captured, link, &declared, member);
    if (is_number) {
        member->count = length_of(captured, &declared) * member->type.lanes;
        return true;
    }
    const struct declarations *fields =
        outline_fields(&captured->code->outline, instantiate(captured, declared.type));
    member->kind = MEMBER_STRUCT;
    for (size_t i = 0, offset = 0; i < fields->count; i++) {
        struct layout layout = layout_of(captured, &fields->items[i], depth + 1);
        offset = round_up(offset, layout.alignment);
        if (!describe_member(captured, parameter, at + offset, fields->items[i], depth + 1,
                             ARENA_PUSH(captured->arena, member->fields, member->field_count)))
            return false;
        offset += layout.size;
    }
    return true;
}

static bool describe_parameter(struct captured_case *captured, size_t index)
{
    const struct seen_parameter *parameter = &captured->seen->parameters[index];
    struct declaration declared = declare(captured, index);
    struct member *member = &captured->members[index];
    if (is_handle(captured, &declared, 0))
        return error_set(captured->err, ERROR_ANSWER, "%s is or holds a texture, a surface or a tensor map",
                         declared.name);
    *member = (struct member){.name = declared.name, .bytes = parameter->bytes};
    return layout_of(captured, &declared, 0).size == parameter->size
               ? describe_member(captured, parameter, 0, declared, 0, member)
               : describe_raw(captured, parameter, member);
}

static bool describe_variable(struct captured_case *captured, size_t index)
{
    const struct host_code *code = captured->code;
    struct usage *usage = &captured->usages[index];
    for (size_t i = 0; i < code->variable_count && !usage->name; i++) {
        if (!text_equal(code->variables[i].symbol, captured->seen->regions[index].symbol))
            continue;
        struct view *view = ARENA_PUSH(captured->arena, usage->views, usage->view_count);
        view->is_known = element_of(captured, code->variables[i].type, &view->scalar);
        usage->name = code->variables[i].name;
        if (!follow_table(captured, index, &(struct declaration){.type = code->variables[i].type}))
            return false;
    }
    return true;
}

/* A view extends to the next one. The region is compared as the type of those that the changes fall in. */
static void choose_scalar(struct usage *usage, const struct seen_region *region)
{
    bool any = false, agree = true;
    for (size_t i = 0; i < usage->view_count; i++) {
        const struct view *view = &usage->views[i];
        bool is_behind = false;
        for (size_t k = 0; k < usage->view_count; k++)
            is_behind |= view->into < usage->views[k].into && usage->views[k].into <= region->first_change;
        if (region->end_of_changes && (is_behind || view->into >= region->end_of_changes))
            continue;
        agree &= view->is_known && (!any || view->scalar == usage->scalar) &&
                 view->into % scalar_bytes(view->scalar) == 0;
        usage->scalar = view->scalar;
        any = true;
    }
    if (any && agree && region->bytes % scalar_bytes(usage->scalar) == 0)
        return;
    usage->scalar = SCALAR_UINT8;
    usage->note =
        region->end_of_changes ? "its type is unknown or mixed, so it must match byte for byte" : NULL;
}

static void warn_of_missing_variables(struct captured_case *captured)
{
    for (size_t i = 0; i < captured->code->variable_count; i++) {
        const struct variable *variable = &captured->code->variables[i];
        bool is_found = false;
        for (size_t k = 0; k < captured->seen->region_count; k++)
            is_found |= text_equal(captured->seen->regions[k].symbol, variable->symbol);
        if (!is_found)
            texts_add(&captured->warnings, captured->arena,
                      arena_printf(captured->arena,
                                   "the variable %s was not found in the kernel's module, so it is neither "
                                   "restored nor checked",
                                   variable->name));
    }
}

bool case_describe(struct captured_case *captured)
{
    const struct seen_launch *seen = captured->seen;
    captured->members = arena_new(captured->arena, seen->parameter_count, sizeof *captured->members);
    captured->usages = arena_new(captured->arena, seen->region_count, sizeof *captured->usages);
    warn_of_missing_variables(captured);
    bool ok = true;
    for (size_t i = 0; ok && i < seen->region_count; i++)
        ok = describe_variable(captured, i);
    for (size_t i = 0; ok && i < seen->parameter_count; i++)
        ok = describe_parameter(captured, i);
    for (size_t i = 0; ok && i < seen->region_count; i++) {
        choose_scalar(&captured->usages[i], &seen->regions[i]);
        if (captured->usages[i].name && seen->regions[i].is_managed)
            texts_add(
                &captured->warnings, captured->arena,
                arena_printf(captured->arena,
                             "%s was managed memory. It is re-run as device memory, so no paging is timed",
                             captured->usages[i].name));
    }
    return ok;
}
