/*
 * Drafts a space file from a kernel's outline. Integer parameters with names like `n` or `width` become the
 * problem's sizes. #ifndef macros and template values become the parameters. Every buffer is taken to have
 * the problem's size, and the grid to cover it.
 */
#include "space/draft/draft.h"

#include "expr/expr.h"
#include "space/draft/guess.h"

#include <string.h>

enum { STRUCT_DEPTH_LIMIT = 3 };

/* Each list is of words that a name may hold, in any case. */
static const char length_words[] = "size count len num total elem";
static const char width_words[] = "width cols nx";
static const char height_words[] = "height rows ny";

struct draft {
    struct texts mapped_buffers; /* that only tensor maps lead to */
    const struct outline *outline;
    const struct kernel_outline *kernel;
    struct arena arena;
    struct buf *out;
    const char *sizes[2]; /* x and y; y is null for one dimension */
    const char *block[2];
    const char *share; /* the parameter for elements a thread, or null */
    const char *rows;  /* a size of which each block takes one, or null */
    const char *template_type;
    struct texts parameters, lists, notes;
};

static void line(struct draft *draft, const char *text, const char *comment)
{
    guess_write_line(draft->out, text, comment);
}

static const char *format(struct draft *draft, const char *pattern, const char *first, const char *second)
{
    return arena_printf(&draft->arena, pattern, first, second);
}

static bool is_template_type(const struct draft *draft, const char *name)
{
    for (size_t i = 0; i < draft->kernel->template_parameters.count; i++)
        if (text_equal(draft->kernel->template_parameters.items[i].name, name))
            return true;
    return false;
}

/* Null if space files have no such type. */
static const char *type_name(const struct draft *draft, const struct declaration *declared, bool *is_integer)
{
    struct type type = {SCALAR_FLOAT32, 1};
    struct error ignored;
    const char *spelled = is_template_type(draft, declared->type) ? draft->template_type : declared->type;
    bool known = type_parse(spelled, &type, &ignored);
    *is_integer =
        known && !scalar_is_float(type.scalar) && type.lanes == 1 && !text_equal(declared->type, "bool");
    if (!known)
        return NULL;
    return type.lanes > 1 ? spelled : scalar_row(type.scalar)->name;
}

/* The first integer parameter but `other` whose name has one of the words, or is one of the letters. */
static const char *find_size(const struct draft *draft, const char *words, const char *letters,
                             const char *other)
{
    for (size_t i = 0; i < draft->kernel->parameters.count; i++) {
        const struct declaration *declared = &draft->kernel->parameters.items[i];
        bool is_integer = false;
        type_name(draft, declared, &is_integer);
        bool fits = !words || text_contains_any(declared->name, words) ||
                    (!declared->name[1] && strchr(letters, declared->name[0]));
        if (is_integer && !declared->pointers && fits && declared->name != other)
            return declared->name;
    }
    return NULL;
}

static void choose_sizes(struct draft *draft)
{
    const char *x = NULL, *y = NULL;
    if (draft->kernel->uses_y) {
        y = find_size(draft, height_words, "hHmM", NULL);
        x = find_size(draft, width_words, "wWnN", y);
    } else {
        const char *rows = find_size(draft, height_words, "", NULL);
        const char *columns = find_size(draft, width_words, "", rows);
        draft->rows = columns ? rows : NULL;
        x = draft->rows ? columns : find_size(draft, length_words, "nN", NULL);
    }
    if (!x) /* any integer will do */
        x = find_size(draft, NULL, NULL, y);
    if (!x)
        x = "elements";
    if (!draft->kernel->uses_y)
        y = draft->rows;
    else if (!y) /* a square */
        y = x;
    draft->sizes[0] = x;
    draft->sizes[1] = y;
}

static bool ends_with_any(const char *name, const char *letters)
{
    return strchr(letters, name[strlen(name) - 1]) != NULL;
}

static void add_parameter(struct draft *draft, const char *name, const char *list, const char *note)
{
    if (texts_contain(&draft->parameters, name) || draft->parameters.count == NAME_LIMIT)
        return;
    texts_add(&draft->parameters, &draft->arena, name);
    texts_add(&draft->lists, &draft->arena, list);
    texts_add(&draft->notes, &draft->arena, note);
}

/* `present` is negative where the source gives no value. */
static void propose(struct draft *draft, const char *name, long present)
{
    bool flat = !draft->kernel->uses_y, is_y = !flat && ends_with_any(name, "yY");
    struct guess guess = guess_values(&draft->arena, name, present);
    if (guess_is_share(name)) {
        bool divides = !draft->rows && !draft->share && !draft->kernel->strides_over_grid &&
                       texts_contain(&draft->kernel->indexing_names, name);
        if (divides)
            draft->share = name;
    } else if (guess_is_block(name) && !draft->block[is_y]) {
        draft->block[is_y] = name;
        guess = guess_block_values(&draft->arena, present, flat);
    }
    add_parameter(draft, name, guess.values, guess.note);
}

/* Adds a parameter for each side of the block that no macro sets. */
static void complete_block(struct draft *draft)
{
    if (!draft->kernel->uses_y) {
        if (!draft->block[0])
            propose(draft, "BLOCK", -1);
        return;
    }
    bool is_square = draft->block[0] && !draft->block[1] && !ends_with_any(draft->block[0], "xX");
    if (is_square)
        draft->block[1] = draft->block[0];
    if (!draft->block[0])
        propose(draft, "BLOCK_X", -1);
    if (!draft->block[1])
        propose(draft, "BLOCK_Y", -1);
}

static bool declares_type(const struct declaration *template_parameter)
{
    return text_equal(template_parameter->type, "typename") || text_equal(template_parameter->type, "class");
}

static const char *guess_template_type(const struct kernel_outline *kernel)
{
    bool is_known =
        kernel->instance_type && type_parse(kernel->instance_type, &(struct type){0}, &(struct error){0});
    return is_known ? kernel->instance_type : "float";
}

const char *draft_instance(const struct kernel_outline *kernel, struct arena *arena)
{
    struct texts arguments = {0};
    for (size_t i = 0; i < kernel->template_parameters.count; i++)
        texts_add(&arguments, arena,
                  declares_type(&kernel->template_parameters.items[i]) ? guess_template_type(kernel) : "1");
    return arguments.count ? arena_printf(arena, "%s<%s>", kernel->name, texts_join(&arguments, arena, ", "))
                           : kernel->name;
}

/* Returns the kernel's name, with its template arguments. */
static const char *choose_parameters(struct draft *draft)
{
    struct texts arguments = {0};
    for (size_t i = 0; i < draft->outline->default_count; i++) {
        long present = 0;
        if (guess_read_default(&draft->outline->defaults[i], &present))
            propose(draft, draft->outline->defaults[i].name, present);
    }
    for (size_t i = 0; i < draft->kernel->template_parameters.count; i++) {
        const struct declaration *declared = &draft->kernel->template_parameters.items[i];
        bool is_type = declares_type(declared);
        if (!is_type && declared->name[0])
            propose(draft, declared->name, text_equal(declared->type, "bool") ? 0 : -1);
        texts_add(&arguments, &draft->arena, is_type ? draft->template_type : declared->name);
    }
    complete_block(draft);
    if (draft->kernel->strides_over_grid && !draft->sizes[1])
        add_parameter(draft, "BLOCKS_PER_SM", "[8, 2, 4, 16, 32]", "GUESS: the values");
    return arguments.count
               ? format(draft, "%s<%s>", draft->kernel->name, texts_join(&arguments, &draft->arena, ", "))
               : draft->kernel->name;
}

static const struct declarations *struct_fields(const struct draft *draft, const struct declaration *declared)
{
    return declared->pointers ? NULL : outline_fields(draft->outline, declared->type);
}

static const char *scalar_value(struct draft *draft, const struct declaration *declared, bool is_integer)
{
    if (declared->length) {
        const char *length = guess_length(draft->outline, &draft->arena, declared->length);
        return format(draft, "\"[1 for i in range(%s)]%s", length ? length : "1", "\"");
    }
    for (int axis = 0; axis < 2 && is_integer; axis++)
        if (draft->sizes[axis] && text_equal(declared->name, draft->sizes[axis]))
            return draft->sizes[axis];
    if (is_integer && draft->sizes[1] && text_contains_any(declared->name, "pitch stride lda ldb ldc"))
        return draft->sizes[0];
    if (is_integer || text_equal(declared->type, "bool"))
        return "1";
    return text_contains_any(declared->name, "eps") ? "1e-5" : "1.5";
}

/* The number of bins that the source names, or null. */
static const char *bin_count(struct draft *draft)
{
    for (size_t i = 0; i < draft->outline->macro_count; i++)
        if (text_contains_any(draft->outline->macros[i].name, "bins buckets"))
            return guess_length(draft->outline, &draft->arena, draft->outline->macros[i].name);
    return NULL;
}

static const char *buffer_keys(struct draft *draft, const struct declaration *declared, enum role role,
                               bool small)
{
    const char *role_key = role == ROLE_IN ? "" : arena_printf(&draft->arena, ", role: %s", role_name(role));
    const char *count =
        draft->sizes[1] ? format(draft, "%s * %s", draft->sizes[0], draft->sizes[1]) : draft->sizes[0];
    const char *bins = declared->accumulates ? bin_count(draft) : NULL;
    const char *data = "";
    if (declared->accumulates)
        data = ", fill: 0";
    else if (small)
        data = ", min: 0, max: 100";
    return arena_printf(&draft->arena, "count: %s%s%s%s", bins ? bins : count,
                        declared->pointers > 1 ? ", planes: 8" : "", data, role_key);
}

static void write_tensor_map(struct draft *draft, const struct declaration *declared, const char *indent)
{
    const char *buffer = format(draft, "%s%s", declared->name, "_data"), *size = draft->sizes[0];
    texts_add_once(&draft->mapped_buffers, &draft->arena, buffer);
    line(draft,
         arena_printf(&draft->arena, "%s- {name: %s, tensor_map: {of: %s, dims: [%s], box: [%s]%s}}", indent,
                      declared->name, buffer,
                      draft->sizes[1] ? format(draft, "%s, %s", size, draft->sizes[1]) : size,
                      draft->sizes[1] ? "64, 64" : "64", declared->pointers ? ", by: pointer" : ""),
         "GUESS: all of it, and any swizzle; see what your program gives cuTensorMapEncodeTiled");
}

static void write_mapped_buffers(struct draft *draft)
{
    buf_puts(draft->out, draft->mapped_buffers.count ? "\nbuffers:\n" : "");
    for (size_t i = 0; i < draft->mapped_buffers.count; i++)
        line(draft,
             format(draft, "  - {name: %s, type: bfloat16, %s}", draft->mapped_buffers.items[i],
                    buffer_keys(draft, &(struct declaration){0}, ROLE_INOUT, false)),
             "GUESS: the type, the count and the role");
}

static void write_argument(struct draft *draft, const struct declaration *declared, int depth)
{
    const char *indent = arena_printf(&draft->arena, "%*s", 2 + 4 * depth, "");
    if (text_starts(declared->type, "CUtensorMap")) {
        write_tensor_map(draft, declared, indent);
        return;
    }
    const struct declarations *fields = depth < STRUCT_DEPTH_LIMIT && draft->out->size < DRAFT_SOURCE_LIMIT
                                            ? struct_fields(draft, declared)
                                            : NULL;
    if (fields) {
        buf_printf(draft->out, "%s- name: %s\n%s  fields:\n", indent, declared->name, indent);
        for (size_t i = 0; i < fields->count; i++)
            write_argument(draft, &fields->items[i], depth + 1);
        return;
    }
    bool is_integer = false;
    const char *type = type_name(draft, declared, &is_integer), *rest = NULL, *guess = NULL;
    if (declared->pointers) {
        enum role role = depth && !declared->is_const ? ROLE_INOUT : declared->role;
        /* Small integers are safe as indexes too, and bytes are seldom indexes into a buffer. */
        bool is_byte = type && strstr(type, "int8");
        bool small = is_integer && !is_byte && role != ROLE_OUT && !declared->accumulates;
        rest = buffer_keys(draft, declared, role, small);
        guess = format(draft, "the count%s%s", small ? ", the range" : "",
                       declared->is_const ? "" : " and the role");
    } else {
        const char *value = scalar_value(draft, declared, is_integer);
        rest = arena_printf(&draft->arena, "value: %s", value);
        guess = text_equal(value, declared->name) ? NULL : "the value";
    }
    if (!type || !declared->is_confirmed) {
        const char *unknown =
            arena_printf(&draft->arena, "the type, which is %s in the source", declared->type);
        guess = guess ? format(draft, "%s, and %s", unknown, guess) : unknown;
    }
    line(draft,
         arena_printf(&draft->arena, "%s- {name: %s, type: %s, %s}", indent, declared->name,
                      type ? type : "float32", rest),
         guess ? format(draft, "%s%s", "GUESS: ", guess) : NULL);
}

static void write_symbols(struct draft *draft)
{
    const struct declarations *constants = &draft->outline->constants;
    buf_puts(draft->out, constants->count ? "\nsymbols:\n" : "");
    for (const struct declaration *declared = constants->items;
         declared && declared < constants->items + constants->count; declared++) {
        bool is_integer = false;
        const char *type = type_name(draft, declared, &is_integer),
                   *length =
                       declared->length ? guess_length(draft->outline, &draft->arena, declared->length) : "1";
        if (struct_fields(draft, declared) && !declared->length)
            write_argument(draft, declared, 0);
        else
            line(draft,
                 arena_printf(&draft->arena, "  - {name: %s, type: %s, count: %s%s}", declared->name,
                              type ? type : "uint8", length ? length : "1", is_integer ? ", fill: 1" : ""),
                 type && length && declared->is_confirmed ? "GUESS: its data"
                                                          : "GUESS: its type, count and data");
    }
}

static void write_grid(struct draft *draft)
{
    const char *covered[2] = {draft->block[0], draft->block[1]}, *share = draft->share;
    if (share) {
        bool is_along_y =
            draft->kernel->uses_y && (text_contains_any(share, "row") || ends_with_any(share, "yY"));
        covered[is_along_y] = format(draft, "%s * %s", covered[is_along_y], share);
    }
    const char *grid = format(draft, "cdiv(%s, %s)", draft->sizes[0], covered[0]);
    const char *guess = share ? format(draft, "GUESS: each thread handles %s element%s", share, "s")
                              : "GUESS: each thread handles one element";
    if (draft->kernel->uses_y) {
        grid = format(draft, "%s, %s", grid, format(draft, "cdiv(%s, %s)", draft->sizes[1], covered[1]));
    } else if (draft->rows) {
        grid = draft->rows;
        guess = "GUESS: each block handles one row";
    } else if (draft->kernel->strides_over_grid) {
        grid = "BLOCKS_PER_SM * device.sms";
        guess = "GUESS: the kernel has a grid-stride loop";
    }
    line(draft, format(draft, "  grid: %s%s", grid, ""), guess);
}

static void write_launch(struct draft *draft)
{
    const char *const *block = draft->block;
    bool planar = draft->kernel->uses_y;
    const char *threads = planar ? format(draft, "%s * %s", block[0], block[1]) : block[0];
    if (planar)
        buf_printf(draft->out, "\nconstraints:\n  - 32 <= %s <= device.max_threads\n", threads);
    buf_printf(draft->out, "\nlaunch:\n  block: %s\n",
               planar ? format(draft, "%s, %s", block[0], block[1]) : block[0]);
    write_grid(draft);
    if (draft->outline->has_dynamic_shared)
        line(draft, format(draft, "  shared: 8 * %s%s", threads, ""),
             "GUESS: the bytes of dynamic shared memory");
}

static void write_verify(struct draft *draft)
{
    const char *const *sizes = draft->sizes;
    buf_printf(draft->out,
               "\n# Outputs are compared with the baseline's. A plain reference kernel is safer:\n"
               "#   reference: {kernel: NAME, block: 256, grid: \"cdiv(%s, 256)\"}\nverify:\n",
               sizes[0]);
    line(draft,
         format(draft, "  also_at: [{%s: 1001%s}]", sizes[0],
                sizes[1] && sizes[1] != sizes[0] ? format(draft, ", %s: %s", sizes[1], "37") : ""),
         "GUESS: the kernel also works at this odd size");
}

void draft_write(const struct outline *outline, const struct kernel_outline *kernel, const char *source,
                 struct buf *out)
{
    struct draft draft = {
        .outline = outline, .kernel = kernel, .out = out, .template_type = guess_template_type(kernel)};
    choose_sizes(&draft);
    const char *name = choose_parameters(&draft);
    buf_printf(out, "# Drafted by gputune init. Check each line marked GUESS.\nsource: %s\n",
               guess_quote(&draft.arena, source));
    line(&draft, format(&draft, "kernel: %s%s", name, ""),
         strstr(name, draft.template_type) && strchr(name, '<') ? "GUESS: the types" : NULL);
    if (outline->needs_nvcc)
        guess_write_nvcc(out);
    buf_puts(out, "\nproblem:\n");
    for (int axis = 0; axis < 2; axis++)
        if (draft.sizes[axis] && (!axis || draft.sizes[1] != draft.sizes[0]))
            line(&draft, format(&draft, "  %s: %s", draft.sizes[axis], draft.sizes[1] ? "2048" : "2**24"),
                 "GUESS: tune at the size that you run");
    buf_puts(out, "\n# Each is a macro, or is used only in `launch`. The first values are the "
                  "baseline.\nparameters:\n");
    for (size_t i = 0; i < draft.parameters.count; i++)
        line(&draft, format(&draft, "  %s: %s", draft.parameters.items[i], draft.lists.items[i]),
             draft.notes.items[i]);
    write_launch(&draft);
    buf_puts(out,
             "\n# In the kernel's order. Inputs are random unless given a fill or a file.\narguments:\n");
    for (size_t i = 0; i < kernel->parameters.count; i++)
        write_argument(&draft, &kernel->parameters.items[i], 0);
    write_mapped_buffers(&draft);
    write_symbols(&draft);
    write_verify(&draft);
    arena_free(&draft.arena);
}
