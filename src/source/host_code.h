/* Guesses, from a source's text, at its device variables and at how it launches a kernel. */
#ifndef SOURCE_HOST_CODE_H
#define SOURCE_HOST_CODE_H

#include "source/cursor.h"
#include "source/outline.h"

struct variable {
    const char *name; /* with its namespaces */
    const char *type;
};

struct host_code {
    struct arena *arena;
    struct outline outline;
    struct token_list tokens;          /* without directives and attributes */
    struct token_list directive_names; /* those that macros and conditions use */
    struct variable *variables;
    size_t variable_count;
};

struct host_code host_code_read(const char *text, struct arena *arena);
/* Whether the source has this name, in its code or as a macro. */
bool host_code_names(const struct host_code *code, const char *name);
/* False if only host functions and other kernels use the macro. */
bool host_code_may_reach(const struct host_code *code, const char *macro, const char *kernel);

/* A warning that names the kernels, other than these, whose code or launch uses the macro; or null. */
const char *host_code_sharing_warning(const struct host_code *code, const char *macro,
                                      const struct texts *kernels);

/* The #ifndef macros that a size is multiplied by, and divided by. */
struct factors {
    struct texts over, under;
    bool divides; /* by anything, or calls something that may */
};

struct launch_site {
    bool found;
    struct texts template_arguments; /* each one's text if it is a single name, and otherwise empty */
    struct factors grid[3], block[3], shared;
};

/* The first `kernel<<<...>>>`, with the variables in it traced back. */
struct launch_site host_code_find_launch(const struct host_code *code, const char *kernel);

#endif
