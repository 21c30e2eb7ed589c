/* Shared by the files that turn a YAML document into a spec. */
#ifndef SPACE_YAML_READ_H
#define SPACE_YAML_READ_H

#include "space/spec.h"
#include "space/yaml/document.h"

/* What an expression may depend on. */
enum reach { REACH_PROBLEM, REACH_VARIANT, REACH_FILL };

/* As a value, a count or a fill, this word leaves it to the library's caller, unless the space has that name.
 */
#define LIVE "live"
bool is_live(const struct spec *spec, const struct node *node);

/* Each of these leaves its output alone when the key is absent. */
bool read_text(const struct node *map, const char *key, const char **text, struct error *err);
bool read_texts(struct spec *spec, const struct node *map, const char *key, struct texts *texts,
                struct error *err);
bool read_name(const struct node *map, const char *key, const char **name, struct error *err);
bool read_expr(struct spec *spec, const struct node *map, const char *key, enum reach reach,
               const struct expr **expr, struct error *err);
/* Gives the word's place among the choices, which end with null. `node` may be null. */
bool read_choice(const struct node *node, const char *what, const char *const *choices, uint32_t *choice,
                 struct error *err);
bool read_defines(struct spec *spec, const struct node *map, struct defines *defines, struct error *err);

const struct expr *parse_node(struct spec *spec, const struct node *node, const char *what, enum reach reach,
                              struct error *err);
/* A YAML list of expressions, or one expression with commas. */
const struct expr **parse_node_items(struct spec *spec, const struct node *node, const char *what,
                                     enum reach reach, size_t *count, struct error *err);
/* The key's place among the names. */
bool find_name(const struct texts *names, const struct node *key, const char *what, size_t *index,
               struct error *err);
bool require_name(const struct node *node, struct error *err);
/* Adds a parameter or a problem entry to those names of the scope. */
bool declare_name(struct spec *spec, struct texts *names, const struct node *key, struct error *err);
bool require_keys(const struct node *map, const char *what, const char *first, const char *second,
                  struct error *err);

/* A number, a bool or a word. */
bool read_value(struct spec *spec, const struct node *node, struct value *value, struct error *err);
/* A list of them, an expression that gives a list, or one alone. */
bool read_axis(struct spec *spec, const struct node *node, struct axis *axis, struct error *err);

bool read_problem(struct spec *spec, const struct node *root, struct error *err);

bool read_type(struct spec *spec, const struct node *map, enum reach reach, const struct expr **type,
               struct error *err);
/* All but its name. */
bool read_buffer(struct spec *spec, const struct node *node, struct buffer_spec *buffer, struct error *err);
bool read_argument(struct spec *spec, const struct node *node, struct argument_spec *argument,
                   struct error *err);
bool read_arguments(struct spec *spec, const struct node *root, struct error *err);
/* With `outputs`, completes `arguments` from the kernel's declaration, and adds the problem entries that they
 * need. The parameters must be read already. */
bool read_declaration(struct spec *spec, struct node *root, struct error *err);
bool read_addresses(struct spec *spec, const struct node *root, struct error *err);
/* `{into, offset}`. The buffer must be declared already. */
bool read_pointer(struct spec *spec, const struct node *node, enum reach reach,
                  struct argument_spec *argument, struct error *err);
/* `{texture: {...}}` or `{surface: {...}}`. Its buffer must be declared already. */
bool read_texture(struct spec *spec, const struct node *node, struct argument_spec *argument,
                  struct error *err);
/* `{tensor_map: {...}}`. Likewise. */
bool read_tensor_map(struct spec *spec, const struct node *argument_node, struct argument_spec *argument,
                     struct error *err);
/* Call it once every buffer is declared. */
bool read_pointer_tables(struct spec *spec, const struct node *root, struct error *err);
/* Gives -1, and the error, if there is no such buffer. */
int32_t find_buffer(const struct spec *spec, const char *name, const char *place, struct error *err);

bool read_main_steps(struct spec *spec, const struct node *root, struct error *err);
/* `source` is what a step uses unless it names its own; it may be null. */
bool read_steps(struct spec *spec, const struct node *list, const struct node *source, struct steps *steps,
                struct error *err);
bool read_reference(struct spec *spec, const struct node *reference, const struct node *source,
                    struct error *err);

bool read_constants(struct spec *spec, const struct node *root, struct error *err);
bool read_program(struct spec *spec, const struct node *root, struct error *err);
/* Gives the path as the bundle has it. In a program's space, it is written from the program's root. */
bool read_file_name(struct spec *spec, const struct node *node, const char **path, struct error *err);
/* Each must change something. It leaves each with a baseline. */
bool check_program_parameters(struct spec *spec, const struct node *root, struct error *err);

bool read_space_file(struct spec *spec, const struct node *root, struct error *err);
/* If only its kernel is at fault, this leaves the spec with no steps, and the cause in `unusable`. */
bool read_t1_file(struct spec *spec, const struct bundle_file *file, struct error *err);
/* Checks the sources against the parameters, and adds the spec's warnings. */
bool check_sources(struct spec *spec, struct error *err);
void check_pointers(struct spec *spec, const struct source_spec *source);

#endif
