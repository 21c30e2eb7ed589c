/* Shared by the files that read T1. Its kernel section is translated into the nodes of a space file. */
#ifndef SPACE_T1_T1_H
#define SPACE_T1_T1_H

#include "space/yaml/read.h"

struct translation {
    struct spec *spec;
    const json_t *kernel;         /* the KernelSpecification */
    bool by_problem_size;         /* Kernel Tuner's dialect */
    const char *problem_sizes[3]; /* what each side of the grid must cover, as an expression */
    struct texts local_bytes;     /* of each argument in local memory, as an expression */
    struct node root;
    size_t argument_count; /* those after these hold expected values */
    int32_t *targets;      /* for each of those, the argument that it is for */
    struct error *err;
};

/* A string as it is, and a number or an array as its JSON, which is a valid expression. Null for null. */
const char *t1_text(struct spec *spec, const json_t *object, const char *key);
bool t1_is(const json_t *object, const char *key, const char *word);
struct node t1_node(enum node_kind kind, const char *place);
/* `key` is null in a list. */
void t1_add(struct spec *spec, struct node *to, const char *key, struct node item);
/* Does nothing if the text is null. */
void t1_add_text(struct spec *spec, struct node *to, const char *key, const char *text);

bool t1_translate_arguments(struct translation *translation);
bool t1_read_kernel(struct spec *spec, const json_t *root, struct error *err);

#endif
