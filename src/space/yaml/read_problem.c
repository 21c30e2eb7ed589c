/* `problem`: a map from each entry to its values, a list of shapes, or a CSV file of them. */
#include "base/csv.h"
#include "base/file.h"
#include "space/shapes.h"
#include "space/yaml/read.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { ROW_LIMIT = 100000 }; /* a log may name a shape many times */
static const double WEIGHT_LIMIT = 1e18;

static bool is_weight(const struct node *key)
{
    return !strcasecmp(key->text, "weight");
}

static bool declare_entries(struct spec *spec, const struct node *first, struct error *err)
{
    for (size_t i = 0; i < first->count; i++) {
        if (is_weight(&first->keys[i]))
            continue;
        if (!declare_name(spec, &spec->scope.problem, &first->keys[i], err))
            return false;
        spec->shapes.entries |= UINT64_C(1) << (spec->scope.problem.count - 1);
    }
    return spec->shapes.entries || node_fail(first, err, "a shape needs at least one problem entry");
}

static bool read_weight(struct spec *spec, const struct node *node, double *weight, struct error *err)
{
    struct value value;
    bool is_number = read_value(spec, node, &value, err) && value_is_number(value);
    *weight = is_number ? value_as_real(value) : -1;
    return (*weight >= 0 && *weight <= WEIGHT_LIMIT) ||
           node_fail(node, err, "a weight is a number from 0 to %.0e, and this is `%.100s`", WEIGHT_LIMIT,
                     node->text);
}

static bool add_shape(struct spec *spec, const struct node *row, struct error *err)
{
    const struct texts *names = &spec->scope.problem;
    if (!node_require(row, NODE_MAP, "a shape", err) || (!names->count && !declare_entries(spec, row, err)))
        return false;
    struct value *values = arena_new(&spec->arena, names->count, sizeof *values);
    struct listed_shape shape = {values, 1};
    for (size_t i = 0, index = 0; i < row->count; i++) {
        bool ok = is_weight(&row->keys[i]) ? read_weight(spec, &row->items[i], &shape.weight, err)
                                           : find_name(names, &row->keys[i], "problem entry", &index, err) &&
                                                 read_value(spec, &row->items[i], &values[index], err);
        if (!ok)
            return false;
    }
    for (size_t i = 0; i < names->count; i++)
        if (!node_find(row, names->items[i]))
            return node_fail(row, err, "this shape has no %s, and the first has", names->items[i]);
    *ARENA_PUSH(&spec->arena, spec->shapes.items, spec->shapes.count) = shape;
    return true;
}

static bool finish_shapes(struct spec *spec, const struct node *node, struct error *err)
{
    double total = 0;
    spec->listed_shapes = spec->shapes = shapes_narrow(&spec->shapes, spec->shapes.entries, &spec->arena);
    for (size_t i = 0; i < spec->shapes.count; i++)
        total += spec->shapes.items[i].weight;
    for (size_t i = 0; i < spec->scope.problem.count && spec->shapes.count; i++)
        spec->problem[i] = (struct axis){&spec->shapes.items->values[i], 1};
    if (!spec->shapes.count)
        return node_fail(node, err, "%s has no shapes", node->text[0] ? node->text : "this list");
    return total > 0 || node_fail(node, err, "every shape has a weight of zero");
}

struct sheet {
    struct csv csv;
    struct spec *spec;
    const char *path;
    size_t line;
    const struct node *root; /* of the space file */
    struct node headings;    /* a map with keys alone; a column with no heading has an empty one */
    enum { OF_NUMBERS, OF_WORDS, OF_REMARKS } kinds[CSV_COLUMN_LIMIT]; /* as the first row shows */
    struct node *keys, *items;                                         /* of the present row */
};

static bool next_line(struct sheet *sheet)
{
    while (*sheet->csv.at) {
        sheet->line++;
        if (csv_read_line(&sheet->csv))
            return true;
    }
    return false;
}

static const char *place_of_line(struct sheet *sheet)
{
    return arena_printf(&sheet->spec->arena, "%s:%zu", sheet->path, sheet->line);
}

/* Names hold no separator, so the first line shows which it is. Excel may say so on a line before that. */
static bool read_headings(struct sheet *sheet, struct error *err)
{
    struct csv *csv = &sheet->csv;
    struct node *headings = &sheet->headings;
    const char *first = csv->at + strspn(csv->at, " \r\n"),
               *separator = strpbrk(first, CSV_SEPARATORS "\r\n");
    csv->separator = *(separator && strchr(CSV_SEPARATORS, *separator) ? separator : ",");
    if (!next_line(sheet) || (text_equal(csv_cell(csv, 0), "sep=") && !next_line(sheet)))
        return true;
    struct texts seen = {0};
    for (size_t i = 0; i < csv->count; i++) {
        const struct node key = {.text = arena_text(&sheet->spec->arena, csv_cell(csv, i)),
                                 .place = place_of_line(sheet)};
        if (key.text[0] && texts_contain(&seen, is_weight(&key) ? "weight" : key.text))
            return node_fail(&key, err, "two columns are named %s", key.text);
        texts_add(&seen, &sheet->spec->arena, is_weight(&key) ? "weight" : key.text);
        *ARENA_PUSH(&sheet->spec->arena, headings->keys, headings->count) = key;
    }
    return true;
}

/* It may yet be an expression, or have a unit. */
static bool is_numeric(const struct sheet *sheet, char *cell)
{
    return isdigit((unsigned char)*cell) || csv_number(&sheet->csv, cell, &(double){0});
}

static bool is_mentioned(const struct node *node, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = node->text; node->kind == NODE_TEXT && (at = strstr(at, name)); at++)
        if ((at == node->text || !text_is_name_character(at[-1])) && !text_is_name_character(at[length]))
            return true;
    for (size_t i = 0; i < node->count; i++)
        if (is_mentioned(&node->items[i], name))
            return true;
    return false;
}

/* A column of labels that nothing reads would only keep shapes from sharing a variant. */
static bool classify_columns(struct sheet *sheet, struct error *err)
{
    struct spec *spec = sheet->spec;
    for (size_t i = 0; i < sheet->headings.count; i++) {
        const struct node *key = &sheet->headings.keys[i];
        char *cell = csv_cell(&sheet->csv, i);
        if (!key->text[0] || is_weight(key))
            continue;
        if (is_mentioned(sheet->root, key->text))
            sheet->kinds[i] = is_numeric(sheet, cell) ? OF_NUMBERS : OF_WORDS;
        else if (!csv_number(&sheet->csv, cell, &(double){0}))
            sheet->kinds[i] = OF_REMARKS;
        if (sheet->kinds[i] == OF_REMARKS)
            texts_add(
                &spec->warnings, &spec->arena,
                arena_printf(
                    &spec->arena,
                    "%s: the column %.100s is left out, as it holds text that the space file does not use",
                    key->place, key->text));
        else if (!require_name(key, err))
            return false;
    }
    return true;
}

/* As in 4,096, or 4.096 where commas do not separate cells. */
static bool may_group_thousands(const struct csv *csv, const char *cell)
{
    const size_t lead = strspn(cell, "0123456789");
    const char *marks = csv->separator == ',' ? ", '" : ",. '";
    return lead >= 1 && lead <= 3 && cell[0] != '0' && cell[lead] && strchr(marks, cell[lead]) &&
           strspn(cell + lead + 1, "0123456789") == 3;
}

/* A number is written as a space file would have it. A spreadsheet does not tell 4096 from 4096.0. */
static bool read_cell(struct sheet *sheet, char *cell, struct node *node, struct error *err)
{
    struct arena *arena = &sheet->spec->arena;
    double number = 0;
    if (may_group_thousands(&sheet->csv, cell)) {
        (void)node_fail(node, err, "%.100s may have a thousands separator or a decimal mark", cell);
        return error_hint(err, "save the numbers with no thousands separators, and not with three decimals");
    }
    if (!csv_number(&sheet->csv, cell, &number) || fabs(number) >= 0x1p53)
        node->text = arena_text(arena, cell);
    else
        node->text = number == floor(number) ? arena_printf(arena, "%.0f", number)
                                             : arena_text(arena, format_real(number).text);
    return true;
}

static bool read_row(struct sheet *sheet, struct error *err)
{
    struct node row = {NODE_MAP, "", .items = sheet->items, .keys = sheet->keys,
                       .place = place_of_line(sheet)};
    for (size_t i = 0; i < MAX(sheet->csv.count, sheet->headings.count); i++) {
        const struct node *key =
            i < sheet->headings.count && sheet->headings.keys[i].text[0] ? &sheet->headings.keys[i] : NULL;
        char *cell = csv_cell(&sheet->csv, i);
        if (!key && *cell && i) /* pandas numbers its rows in the first */
            return node_fail(&row, err, "column %zu holds `%.100s`, and has no heading", i + 1, cell);
        if (!key || sheet->kinds[i] == OF_REMARKS || (!*cell && is_weight(key)))
            continue;
        if (!*cell)
            return node_fail(&row, err, "%s has no value", key->text);
        if (!is_weight(key) && is_numeric(sheet, cell) != (sheet->kinds[i] == OF_NUMBERS))
            return node_fail(&row, err, "%s is `%.100s`, but in the first row it is a %s", key->text, cell,
                             sheet->kinds[i] == OF_NUMBERS ? "number" : "word");
        row.keys[row.count] = *key;
        row.items[row.count] = (struct node){.place = row.place};
        if (!read_cell(sheet, cell, &row.items[row.count++], err))
            return false;
    }
    if (sheet->spec->shapes.count == ROW_LIMIT)
        return node_fail(&row, err, "more rows than the limit of %d", ROW_LIMIT);
    return add_shape(sheet->spec, &row, err);
}

static bool read_shape_file(struct spec *spec, const struct node *root, const struct node *node,
                            struct error *err)
{
    struct bundle_file file;
    if (!path_has_extension(node->text, ".csv") && !path_has_extension(node->text, ".tsv"))
        return node_fail(node, err, "problem is a map, a list of shapes, or the name of a .csv file");
    if (!bundle_read(&spec->bundle, node->text, &file, err) || !bundle_check_text(&spec->bundle, file, err))
        return error_prefix(err, "%s: ", node->place);
    struct sheet sheet = {{.at = file.text}, spec, bundle_locate(&spec->bundle, file.path), .root = root};
    const uint64_t cost = spec->cost;
    sheet.keys = arena_new(&spec->arena, CSV_COLUMN_LIMIT, sizeof *sheet.keys);
    sheet.items = arena_new(&spec->arena, CSV_COLUMN_LIMIT, sizeof *sheet.items);
    bool ok = read_headings(&sheet, err);
    for (; ok && next_line(&sheet); spec->cost = cost)
        ok = (spec->shapes.count || classify_columns(&sheet, err)) && read_row(&sheet, err);
    if (!ok && !spec->shapes.count && !err->hint[0])
        error_write_hint(err, "the first line names the problem entries, as in m,n,weight");
    buf_free(&sheet.csv.line);
    return ok;
}

static bool read_axes(struct spec *spec, const struct node *map, struct error *err)
{
    for (size_t i = 0; i < map->count; i++)
        if (!declare_name(spec, &spec->scope.problem, &map->keys[i], err) ||
            !read_axis(spec, &map->items[i], &spec->problem[spec->scope.problem.count - 1], err))
            return false;
    return true;
}

bool read_problem(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *node = node_find(root, "problem");
    if (!node || node->kind == NODE_MAP)
        return !node || read_axes(spec, node, err);
    if (node->kind == NODE_TEXT && !read_shape_file(spec, root, node, err))
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (!add_shape(spec, &node->items[i], err))
            return false;
    return finish_shapes(spec, node, err);
}
