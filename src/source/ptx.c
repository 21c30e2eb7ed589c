#include "source/ptx.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct word {
    const char *start;
    size_t length; /* zero at the end */
};

static bool in_word(char character)
{
    return text_is_name_character(character) || character == '$' || character == '%';
}

/* A word is a name, a number, a .directive, or one other character. */
static struct word next_word(const char **cursor)
{
    const char *at = *cursor;
    for (bool blank = true; blank;) {
        at += strspn(at, " \t\r\n");
        blank = at[0] == '/' && (at[1] == '/' || at[1] == '*');
        if (blank && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (blank) {
            for (at += 2; *at && !text_starts(at, "*/");)
                at++;
            at += *at ? 2 : 0;
        }
    }
    size_t length = *at != '\0';
    while (length && (in_word(*at) || *at == '.') && in_word(at[length]))
        length++;
    *cursor = at + length;
    return (struct word){at, length};
}

static bool word_is(struct word word, const char *text)
{
    return word.length == strlen(text) && !memcmp(word.start, text, word.length);
}

static uint32_t word_number(struct word word)
{
    return (uint32_t)strtoul(word.start, NULL, 0);
}

bool ptx_read_head(const char *ptx, struct ptx_head *head)
{
    *head = (struct ptx_head){0};
    ptx += text_bom_length(ptx);
    if (!word_is(next_word(&ptx), ".version"))
        return false;
    uint32_t major = word_number(next_word(&ptx));
    struct word minor = next_word(&ptx);
    if (minor.length < 2 || !word_is(next_word(&ptx), ".target"))
        return false;
    head->version = (int32_t)(10 * (major % 100) + strtoul(minor.start + 1, NULL, 10) % 10);
    do {
        struct word word = next_word(&ptx);
        bool is_arch = text_starts(word.start, "sm_") || text_starts(word.start, "compute_");
        char *suffix = NULL;
        head->debug |= word_is(word, "debug");
        if (is_arch) {
            head->arch =
                (int32_t)(strtoul(word.start + strcspn(word.start, "_") + 1, &suffix, 10) & INT16_MAX);
            head->suffix = (char)(*suffix == 'a' || *suffix == 'f' ? *suffix : '\0');
        }
    } while (word_is(next_word(&ptx), ","));
    return head->arch > 0;
}

/* Reads from after `.param` to its comma or bracket, which it returns. */
static struct word read_parameter(const char **cursor, struct kernel_parameter *parameter)
{
    struct word word;
    *parameter = (struct kernel_parameter){.bytes = 8, .kind = PARAMETER_OPAQUE};
    while ((word = next_word(cursor)).length && !word_is(word, ",") && !word_is(word, ")")) {
        if (word.length > 2 && word.start[0] == '.' && strchr("bsuf", word.start[1]) &&
            isdigit((unsigned char)word.start[2])) {
            parameter->bytes = (uint32_t)strtoul(word.start + 2, NULL, 10) / 8;
            parameter->kind = word.start[1] == 'f' ? PARAMETER_FLOAT : PARAMETER_INTEGER;
            if (word.start[1] == 'b')
                parameter->kind = PARAMETER_OPAQUE;
        } else if (word_is(word, "[")) {
            parameter->bytes *= word_number(next_word(cursor));
            parameter->kind = PARAMETER_OPAQUE;
        }
    }
    return word;
}

/* Reads from after the entry's name. False for a declaration, which has no body. */
static bool read_entry(struct arena *arena, const char **cursor, struct kernel *kernel)
{
    bool in_bound = false;
    for (struct word word; (word = next_word(cursor)).length && !word_is(word, "{");) {
        if (word_is(word, ";"))
            return false;
        if (word_is(word, ".param"))
            read_parameter(cursor, ARENA_PUSH(arena, kernel->parameters, kernel->parameter_count));
        if (word.start[0] == '.')
            in_bound = word_is(word, ".maxntid");
        else if (in_bound && isdigit((unsigned char)word.start[0]))
            kernel->max_threads = MAX(kernel->max_threads, 1) * word_number(word);
    }
    return true;
}

bool ptx_read_kernel(struct arena *arena, const char *ptx, const char *symbol, struct kernel *kernel)
{
    for (struct word word; (word = next_word(&ptx)).length;) {
        *kernel = (struct kernel){.symbol = symbol};
        if (word_is(word, ".entry") && word_is(next_word(&ptx), symbol) && read_entry(arena, &ptx, kernel))
            return true;
    }
    return false;
}

struct texts ptx_kernel_symbols(struct arena *arena, const char *ptx)
{
    struct texts symbols = {0};
    for (struct word word; (word = next_word(&ptx)).length;) {
        struct word name = word_is(word, ".entry") ? next_word(&ptx) : (struct word){0};
        if (name.length)
            texts_add(&symbols, arena, arena_copy(arena, name.start, name.length));
    }
    return symbols;
}

/* `a::b` is linked as _ZN1a1bE, or with more before the 1a if it is static or in further namespaces. */
static const char *mangled_ending(struct arena *arena, const char *name)
{
    struct buf ending = {0};
    while (name += strspn(name, ":"), *name) {
        size_t length = strcspn(name, ":");
        buf_printf(&ending, "%zu%.*s", length, (int)length, name);
        name += length;
    }
    buf_puts(&ending, "E");
    return buf_finish(&ending, arena);
}

const char *ptx_find_variable(struct arena *arena, const char *ptx, const char *name)
{
    const char *ending = mangled_ending(arena, name), *found = NULL;
    size_t ending_length = strlen(ending);
    int open = 0;
    bool declaring = false;
    for (struct word word; (word = next_word(&ptx)).length;) {
        open += (word_is(word, "{") || word_is(word, "(")) - (word_is(word, "}") || word_is(word, ")"));
        declaring = !open && (word_is(word, ".const") || word_is(word, ".global") ||
                              (declaring && !word_is(word, ";") && !word_is(word, "=")));
        if (declaring && word_is(word, name))
            return name;
        if (declaring && word.length > ending_length && text_starts(word.start, "_Z") &&
            !memcmp(word.start + word.length - ending_length, ending, ending_length) &&
            (!found || word.length < strlen(found)))
            found = arena_copy(arena, word.start, word.length);
    }
    return found;
}

struct variable {
    struct word name; /* empty at the end */
    bool has_initializer;
};

/* The next variable that is declared in this state space, such as ".const". */
static struct variable next_variable(const char **cursor, const char *space)
{
    for (struct word word, before = {*cursor, 0}; (word = next_word(cursor)).length; before = word) {
        /* In an instruction, the space follows the opcode with no blank. */
        bool in_instruction =
            before.length && before.start + before.length == word.start && !word_is(before, ";");
        if (!word_is(word, space) || in_instruction || word_is(before, ".ptr"))
            continue;
        struct word name = {0};
        while ((word = next_word(cursor)).length && !word_is(word, ";") && !word_is(word, "="))
            name = !name.length && (text_name_length(word.start) || *word.start == '$') ? word : name;
        if (name.length)
            return (struct variable){name, word_is(word, "=")};
    }
    return (struct variable){0};
}

struct texts ptx_blank_constants(struct arena *arena, const char *ptx)
{
    struct texts names = {0};
    for (struct variable variable; (variable = next_variable(&ptx, ".const")).name.length;)
        if (!variable.has_initializer)
            texts_add(&names, arena, arena_copy(arena, variable.name.start, variable.name.length));
    return names;
}

struct texts ptx_variable_symbols(struct arena *arena, const char *ptx)
{
    static const char *const spaces[] = {".const", ".global"};
    struct texts names = {0};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        const char *cursor = ptx;
        for (struct variable variable; (variable = next_variable(&cursor, spaces[i])).name.length;)
            texts_add(&names, arena, arena_copy(arena, variable.name.start, variable.name.length));
    }
    return names;
}

bool ptx_calls_device_runtime(const char *ptx)
{
    bool is_external = false;
    for (struct word word; (word = next_word(&ptx)).length;) {
        is_external = word_is(word, ".extern") || (is_external && !word_is(word, ";"));
        if (is_external && (text_starts(word.start, "cuda") || text_starts(word.start, "__cuda")))
            return true;
    }
    return false;
}

bool ptx_is_compilers_variable(const char *name)
{
    return name[0] == '$' || text_starts(name, "__cudart_") || text_starts(name, "__unnamed_") ||
           text_starts(name, "__nv_name_map") || text_starts(name, "_ZTV");
}

struct texts ptx_device_variables(struct arena *arena, const char *ptx)
{
    struct map declared = {0}, named = {0}, used = {0};
    struct texts names = {0};
    const char *cursor = ptx;
    for (struct variable variable; (variable = next_variable(&cursor, ".global")).name.length;)
        if (!ptx_is_compilers_variable(variable.name.start))
            map_add(&declared, key_of(variable.name.start, variable.name.length));
    /* The first time that a name is met is its declaration. */
    for (struct word word; declared.count && (word = next_word(&ptx)).length;) {
        struct key key = key_of(word.start, word.length);
        if (map_find(&declared, key, NULL) && !map_add(&named, key) && map_add(&used, key))
            texts_add(&names, arena, arena_copy(arena, word.start, word.length));
    }
    map_free(&declared);
    map_free(&named);
    map_free(&used);
    return names;
}

/* From the directives that follow an opcode, as in ".global.nc.v4.f32". Zero for another state space. */
static uint32_t access_bytes(const char *directives)
{
    const char *end = directives + strcspn(directives, " \t\r\n");
    uint32_t lanes = 1, bits = 0;
    for (const char *at = directives; at < end; at += 1 + strcspn(at + 1, ". \t\r\n")) {
        if (text_starts(at, ".shared") || text_starts(at, ".param") || text_starts(at, ".local") ||
            text_starts(at, ".const"))
            return 0;
        char *after = NULL;
        size_t letters = strspn(at + 1, "bsufv");
        uint32_t number = letters && isdigit((unsigned char)at[1 + letters])
                              ? (uint32_t)strtoul(at + 1 + letters, &after, 10) % 1024
                              : 0;
        if (number && at[1] == 'v')
            lanes = number;
        else if (number)
            bits = text_starts(after, "x2") ? 2 * number : number;
    }
    return lanes * bits / 8;
}

uint32_t ptx_widest_access(const char *ptx)
{
    uint32_t widest = 1;
    for (struct word word; (word = next_word(&ptx)).length;) {
        uint32_t bytes = 0;
        if (word_is(word, "ld") || word_is(word, "st") || word_is(word, "atom") || word_is(word, "red"))
            bytes = access_bytes(ptx);
        else if (word_is(word, "cp") && text_starts(ptx, ".async"))
            bytes = 16;
        else if (word_is(word, "wmma") && text_starts(ptx, "."))
            bytes = 32;
        widest = MAX(widest, bytes);
    }
    return widest;
}

const char *ptx_initializer(struct arena *arena, const char *ptx, const char *variable)
{
    for (struct word word; (word = next_word(&ptx)).length;) {
        if (word_is(word, variable) && word_is(next_word(&ptx), "=")) {
            word = next_word(&ptx);
            return arena_copy(arena, word.start, word.length);
        }
    }
    return NULL;
}

/* The number just before `label`, within the part of the report that starts at `from`. */
static uint32_t figure_before(const char *from, const char *end, const char *label)
{
    const char *at = strstr(from, label);
    if (!at || (end && at > end))
        return 0;
    while (at > from && isdigit((unsigned char)at[-1]))
        at--;
    return (uint32_t)strtoul(at, NULL, 10);
}

void ptxas_read_resources(const char *log, struct kernel *kernel)
{
    static const char heading[] = "Compiling entry function '";
    size_t length = strlen(kernel->symbol);
    for (const char *at = log; (at = strstr(at, heading));) {
        at += strlen(heading);
        if (strncmp(at, kernel->symbol, length) != 0 || at[length] != '\'')
            continue;
        const char *end = strstr(at, heading);
        kernel->registers = figure_before(at, end, " registers");
        kernel->static_shared_bytes = figure_before(at, end, " bytes smem");
        kernel->local_bytes = figure_before(at, end, " bytes stack frame");
    }
}
