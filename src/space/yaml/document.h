/* A YAML file as a tree whose nodes know their places. Scalars stay text. */
#ifndef SPACE_YAML_DOCUMENT_H
#define SPACE_YAML_DOCUMENT_H

#include "base/text.h"

enum {
    DOCUMENT_SIZE_LIMIT = 1 << 20,
    DOCUMENT_DEPTH_LIMIT = 32,
    DOCUMENT_NODE_LIMIT = 200000, /* with every alias expanded */
    DOCUMENT_ANCHOR_LIMIT = 1000,
};

enum node_kind { NODE_TEXT, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    const char *text; /* empty for a list or a map */
    bool quoted;
    struct node *items, *keys; /* a map has both */
    size_t count;
    const char *place; /* "file:line:column" */
};

const struct node *document_read(struct arena *arena, const char *name, const char *text, size_t size,
                                 struct error *err);

/* Null if the key is absent or has no value. `map` may be null. */
const struct node *node_find(const struct node *map, const char *key);
/* A list's items; anything else counts as a list of one, and null as none. */
const struct node *node_items(const struct node *node, size_t *count);
bool node_require(const struct node *node, enum node_kind kind, const char *what, struct error *err);
/* Requires a map with only these keys. `known` ends with null. */
bool node_check_keys(const struct node *map, const char *const *known, const char *what, struct error *err);

#define node_fail(node, err, ...)                                                                            \
    (error_write(err, ERROR_INPUT, __VA_ARGS__), error_prefix(err, "%s: ", (node)->place))

#endif
