/* Gives a captured launch's arguments names and types, from the signature and the source. */
#include "capture/case.h"
#include "cuda/demangle.h"
#include "space/draft/guess.h"

#include <stdlib.h>
#include <string.h>

enum { POINTER_BYTES = 8, STRUCT_DEPTH_LIMIT = 4, FIELD_LIMIT = 256, ELEMENT_FIELD_LIMIT = 64 };

const struct element unknown_element = {{SCALAR_UINT8, 1}, .bytes = 1};

struct element known_element(struct type type)
{
    return (struct element){type, true, NULL, type_bytes(type)};
}

struct describing {
    struct captured_case *captured;
    struct arena *arena;
    const struct outline *outline;
    struct case_step *step;
};

struct layout {
    size_t size, alignment; /* the size is zero where the source does not show it */
};

static bool is_handle(const struct declaration *declared)
{
    static const char *const types[] = {"cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject",
                                        "CUsurfObject"};
    return !declared->pointers && !declared->length &&
           texts_contain(&(struct texts){(const char **)types, COUNT_OF(types)}, declared->type);
}

static const char *instantiate(const struct describing *describing, const char *type)
{
    const struct texts *arguments = &describing->step->signature.template_arguments;
    for (size_t i = 0; describing->step->kernel &&
                       i < MIN(describing->step->kernel->template_parameters.count, arguments->count);
         i++)
        if (text_equal(describing->step->kernel->template_parameters.items[i].name, type))
            return arguments->items[i];
    return type;
}

static bool parse_type(const struct describing *describing, const char *name, struct type *type)
{
    return type_parse(instantiate(describing, name), type, &(struct error){0});
}

/* A mangled name has the types as they were compiled, and the source has the names. */
static struct declaration declare(const struct describing *describing, size_t index)
{
    bool is_outlined = describing->step->kernel &&
                       describing->step->kernel->parameters.count == describing->step->seen->parameter_count;
    struct declaration declared =
        is_outlined ? describing->step->kernel->parameters.items[index]
                    : (struct declaration){.name = arena_printf(describing->arena, "argument_%zu", index + 1),
                                           .type = "",
                                           .role = ROLE_INOUT};
    if (is_handle(&declared))
        return declared;
    if (describing->step->signature.parameters.count != describing->step->seen->parameter_count)
        return declared;
    const char *text = describing->step->signature.parameters.items[index],
               *qualifier = strstr(text, " const");
    declared.type = text_trim(describing->arena, text,
                              MIN(strcspn(text, "*("), qualifier ? (size_t)(qualifier - text) : SIZE_MAX));
    declared.is_const = qualifier != NULL;
    declared.pointers = 0;
    for (; *text; text++)
        declared.pointers += *text == '*';
    return declared;
}

static size_t length_of(const struct describing *describing, const struct declaration *declared)
{
    const char *length = declared->length ? guess_length(describing->outline, describing->arena,
                                                         instantiate(describing, declared->length))
                                          : "1";
    return length && *length != '-' ? MIN(strtoull(length, NULL, 10), UINT16_MAX) : 0;
}

/* Arrays of pointers and of structs are left to the raw form. */
static struct layout layout_of(const struct describing *describing, const struct declaration *declared,
                               int depth)
{
    struct type type;
    const struct declarations *fields =
        outline_fields(describing->outline, instantiate(describing, declared->type));
    if (declared->pointers || is_handle(declared))
        return (struct layout){declared->length ? 0 : POINTER_BYTES, POINTER_BYTES};
    if (parse_type(describing, declared->type, &type))
        return (struct layout){length_of(describing, declared) * type_bytes(type), type_alignment(type)};
    struct layout whole = {0, 1};
    for (size_t i = 0; fields && !declared->length && depth < STRUCT_DEPTH_LIMIT && i < fields->count; i++) {
        struct layout field = layout_of(describing, &fields->items[i], depth + 1);
        if (!field.size || !text_is_name(fields->items[i].name) || fields->count > FIELD_LIMIT ||
            whole.size > UINT16_MAX)
            return (struct layout){0, 1};
        whole = (struct layout){round_up(whole.size, field.alignment) + field.size,
                                MAX(whole.alignment, field.alignment)};
    }
    return (struct layout){round_up(whole.size, whole.alignment), whole.alignment};
}

const char *case_type_name(struct type type, struct arena *arena)
{
    return type.lanes == 1 ? scalar_row(type.scalar)->name
                           : arena_printf(arena, "%s%u", scalar_row(type.scalar)->vector_stem, type.lanes);
}

/* A struct of one kind of number is compared as those numbers. */
static struct element struct_element(const struct describing *describing, const char *name,
                                     const struct declarations *fields)
{
    struct texts items = {0};
    struct type type = {SCALAR_UINT8, 1};
    size_t bytes = layout_of(describing, &(struct declaration){.type = name}, 0).size;
    bool is_mixed = false;
    for (size_t i = 0; i < fields->count; i++) {
        const struct declaration *field = &fields->items[i];
        enum scalar earlier = type.scalar;
        if (field->pointers || !parse_type(describing, field->type, &type))
            return unknown_element;
        is_mixed |= i && earlier != type.scalar;
        const char *count =
            field->length ? arena_printf(describing->arena, ", count: %zu", length_of(describing, field))
                          : "";
        texts_add(&items, describing->arena,
                  arena_printf(describing->arena, "{name: %s, type: %s%s}", field->name,
                               case_type_name(type, describing->arena), count));
    }
    if (fields->count && !is_mixed)
        return known_element((struct type){type.scalar, 1});
    if (!bytes || fields->count > ELEMENT_FIELD_LIMIT)
        return unknown_element;
    return (struct element){
        {SCALAR_UINT8, 1},
        false,
        arena_printf(describing->arena, "[%s]", texts_join(&items, describing->arena, ", ")),
        (uint32_t)bytes};
}

static struct element element_of(const struct describing *describing, const char *name)
{
    struct type type;
    const struct declarations *fields = outline_fields(describing->outline, instantiate(describing, name));
    if (fields)
        return struct_element(describing, name, fields);
    if (!parse_type(describing, name, &type))
        return unknown_element;
    return known_element((struct type){type.scalar, 1});
}

static uint64_t word_at(const unsigned char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool is_address(const struct job *job, uint64_t word)
{
    for (const struct seen_region *region = job->regions; region && region < job->regions + job->region_count;
         region++)
        if (region->memory != MEMORY_ARRAY && word - region->base <= region->bytes)
            return true;
    return false;
}

static const struct seen_texture *find_texture(const struct describing *describing, uint64_t word)
{
    const struct job *job = describing->captured->job;
    for (size_t i = 0; !describing->step->has_no_textures && i < job->texture_count; i++)
        if (job->textures[i].handle == word)
            return &job->textures[i];
    return NULL;
}

static void add_reference(const struct describing *describing, struct reference_to reference)
{
    struct captured_case *captured = describing->captured;
    *ARENA_PUSH(captured->arena, captured->references, captured->reference_count) = reference;
}

static bool describe_texture(const struct describing *describing, const struct seen_texture *texture,
                             struct member *member)
{
    if (!texture->data)
        return error_set(describing->captured->err, ERROR_ANSWER,
                         "%s is a texture with mipmaps, a cube map, or one of a compressed format",
                         member->name);
    member->kind = MEMBER_TEXTURE;
    member->texture = texture;
    add_reference(describing, (struct reference_to){texture->data,
                                                    arena_printf(describing->arena, "%s_data", member->name),
                                                    known_element(texture->type), unknown_element,
                                                    .is_const = !texture->texture.is_surface,
                                                    .is_argument = true, .is_texture = true});
    return true;
}

/* Eight bytes that may be an address or a handle. Anything else is passed on as the number that it is. */
static bool describe_word(const struct describing *describing, const struct declaration *declared,
                          struct member *member)
{
    struct captured_case *captured = describing->captured;
    uint64_t word = word_at(member->bytes);
    const struct seen_texture *texture = declared->pointers ? NULL : find_texture(describing, word);
    if (texture)
        return describe_texture(describing, texture, member);
    if (!is_address(captured->job, word)) {
        if (word && declared->pointers)
            texts_add(&captured->host_pointers, describing->arena, member->name);
        return true;
    }
    member->kind = MEMBER_POINTER;
    member->address = word;
    const struct element element = element_of(describing, declared->type);
    add_reference(describing, (struct reference_to){word, member->name,
                                                    declared->pointers == 1 ? element : unknown_element,
                                                    declared->pointers == 2 ? element : unknown_element,
                                                    declared->is_const, .is_argument = true});
    return true;
}

static const struct tensor_map *find_map(const struct describing *describing,
                                         const struct seen_parameter *parameter, size_t at)
{
    const struct job *job = describing->captured->job;
    if ((at | parameter->size) % TENSOR_MAP_ALIGNMENT || at + TENSOR_MAP_BYTES > parameter->size ||
        !is_address(job, word_at(parameter->bytes + at)))
        return NULL;
    for (size_t i = 0; i < job->tensor_map_count; i++)
        if (job->tensor_maps[i].shape_key == tensor_map_shape_key(parameter->bytes + at))
            return &job->tensor_maps[i].map;
    return NULL;
}

/* Programs also move any data through maps of plain bits, so those say nothing of its type. */
static void describe_map(const struct describing *describing, const struct tensor_map *map,
                         struct member *member)
{
    const struct tensor_map_type *type = tensor_map_type(map->type);
    struct type number = {SCALAR_FLOAT32, 1}; /* tfloat32 and the like are stored as that */
    type_parse(type->name, &number, &(struct error){0});
    member->kind = MEMBER_TENSOR_MAP;
    member->map = map;
    member->address = word_at(member->bytes);
    add_reference(describing, (struct reference_to){
                                  member->address, arena_printf(describing->arena, "%s_data", member->name),
                                  text_starts(type->name, "uint") ? unknown_element : known_element(number),
                                  unknown_element, .is_argument = true});
}

static bool is_special(const struct describing *describing, const struct seen_parameter *parameter, size_t at)
{
    const struct job *job = describing->captured->job;
    if (parameter->size % POINTER_BYTES || at + POINTER_BYTES > parameter->size)
        return false;
    uint64_t word = word_at(parameter->bytes + at);
    return is_address(job, word) || find_texture(describing, word);
}

/* Where the source does not show a layout: its pointers, handles and tensor maps, and between them its plain
 * words. */
static bool describe_raw(const struct describing *describing, const struct seen_parameter *parameter,
                         struct member *member)
{
    const enum scalar word = parameter->size % 4 ? SCALAR_UINT8 : SCALAR_UINT32;
    member->kind = MEMBER_STRUCT;
    for (size_t at = 0, end = 0; at < parameter->size; at = end) {
        bool is_word = is_special(describing, parameter, at);
        for (end = at + POINTER_BYTES;
             !is_word && end < parameter->size && !is_special(describing, parameter, end);)
            end += POINTER_BYTES;
        const struct tensor_map *map = find_map(describing, parameter, at);
        end = map ? at + TENSOR_MAP_BYTES : MIN(end, parameter->size);
        struct member *field = ARENA_PUSH(describing->arena, member->fields, member->field_count);
        *field = (struct member){.name = arena_printf(describing->arena, "%s_at_%zu", member->name, at),
                                 .bytes = parameter->bytes + at,
                                 .type = {word, 1},
                                 .count = (end - at) / scalar_bytes(word)};
        if (map)
            describe_map(describing, map, field);
        else if (is_word && !describe_word(describing, &(struct declaration){.type = ""}, field))
            return false;
    }
    return true;
}

static bool describe_member(const struct describing *describing, const unsigned char *bytes,
                            struct declaration declared, int depth, struct member *member)
{
    *member = (struct member){.name = declared.name, .bytes = bytes, .type = {SCALAR_UINT64, 1}, .count = 1};
    if (declared.pointers || is_handle(&declared))
        return describe_word(describing, &declared, member);
    if (parse_type(describing, declared.type, &member->type)) {
        member->count = length_of(describing, &declared) * member->type.lanes;
        bool is_64_bits = member->type.scalar == SCALAR_UINT64 || member->type.scalar == SCALAR_INT64;
        /* In a mangled name a handle is an `unsigned long long`, and the source would have said so. */
        bool may_be_handle = !describing->step->kernel && text_equal(declared.type, "unsigned long long");
        return member->count != 1 || !is_64_bits ||
               !(may_be_handle || is_address(describing->captured->job, word_at(bytes))) ||
               describe_word(describing, &(struct declaration){.type = ""}, member);
    }
    const struct declarations *fields =
        outline_fields(describing->outline, instantiate(describing, declared.type));
    member->kind = MEMBER_STRUCT;
    for (size_t i = 0, offset = 0; i < fields->count; i++) {
        struct layout layout = layout_of(describing, &fields->items[i], depth + 1);
        offset = round_up(offset, layout.alignment);
        if (!describe_member(describing, bytes + offset, fields->items[i], depth + 1,
                             ARENA_PUSH(describing->arena, member->fields, member->field_count)))
            return false;
        offset += layout.size;
    }
    return true;
}

static bool describe_parameter(const struct describing *describing, size_t index)
{
    const struct seen_parameter *parameter = &describing->step->seen->parameters[index];
    struct declaration declared = declare(describing, index);
    struct member *member = &describing->step->members[index];
    const struct tensor_map *map =
        parameter->size == TENSOR_MAP_BYTES ? find_map(describing, parameter, 0) : NULL;
    if (map) {
        *member = (struct member){.name = declared.name, .bytes = parameter->bytes};
        describe_map(describing, map, member);
        return true;
    }
    if (layout_of(describing, &declared, 0).size == parameter->size)
        return describe_member(describing, parameter->bytes, declared, 0, member);
    *member = (struct member){.name = declared.name, .bytes = parameter->bytes};
    if (parameter->size == POINTER_BYTES && is_special(describing, parameter, 0))
        return describe_word(describing, &(struct declaration){.type = ""}, member);
    return describe_raw(describing, parameter, member);
}

static bool describe_step(const struct describing *describing)
{
    struct case_step *step = describing->step;
    for (size_t i = 0; i < describing->outline->kernel_count; i++)
        if (text_equal(describing->outline->kernels[i].name, step->signature.plain) &&
            describing->outline->kernels[i].parameters.count == step->seen->parameter_count)
            step->kernel = &describing->outline->kernels[i];
    step->members = arena_new(describing->arena, step->seen->parameter_count, sizeof *step->members);
    for (size_t i = 0; i < step->seen->parameter_count; i++)
        if (!describe_parameter(describing, i))
            return false;
    return true;
}

/* A name that a space file cannot spell, such as that of a function's own static, stays as it is linked. */
static void describe_variable(const struct describing *describing, const struct seen_region *region)
{
    const struct host_code *code = describing->captured->code;
    const char *name = signature_variable(demangle(describing->arena, region->symbol), describing->arena);
    struct element element = unknown_element;
    for (size_t i = 0; i < code->variable_count; i++)
        if (text_equal(code->variables[i].name, name))
            element = element_of(describing, code->variables[i].type);
    for (const char *at = name; *at && name != region->symbol; at++)
        if (!text_is_name_character(*at) && !strchr(name[strlen(name) - 1] == '>' ? ":<>, -" : ":", *at))
            name = region->symbol;
    add_reference(describing,
                  (struct reference_to){region->base, name, element, unknown_element, .is_const = false});
}

bool case_describe(struct captured_case *captured)
{
    struct describing describing = {captured, captured->arena, &captured->code->outline, captured->steps};
    for (size_t i = 0; i < captured->job->step_count; i++) {
        describing.step = &captured->steps[i];
        if (!describe_step(&describing))
            return false;
    }
    for (size_t i = 0; i < captured->job->region_count; i++)
        if (captured->job->regions[i].memory == MEMORY_VARIABLE)
            describe_variable(&describing, &captured->job->regions[i]);
    return true;
}
