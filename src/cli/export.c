#include "cli/command.h"
#include "cli/exporting.h"

struct export_options {
    struct export_request request;
    const char *db;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct export_options, member)

static const struct option_row rows[] = {
    {FLAG_OUTPUT, MEMBER(request.path)},
    {FLAG_FORMAT, MEMBER(request.format)},
    {FLAG_EMBED, MEMBER(request.settings.embed)},
    {FLAG_MAX_ENTRIES, MEMBER(request.settings.max_entries)},
    {FLAG_STORED_SIZE, MEMBER(request.selection.sets)},
    {FLAG_GPU, MEMBER(request.selection.gpu)},
    {FLAG_STORED_L2, MEMBER(request.selection.mode.l2)},
    {FLAG_STORED_TIMING, MEMBER(request.selection.mode.timing)},
    {FLAG_STORED_OBJECTIVE, MEMBER(request.selection.mode.objective)},
    {FLAG_STEP, MEMBER(request.settings.step)},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool run(struct invocation *invocation, void *parsed)
{
    const struct export_options *options = parsed;
    struct export_request request = options->request;
    request.selection.space = invocation_operand(invocation);
    if (options->json) {
        if (arguments_have(&invocation->arguments, "format") && !text_equal(request.format, "json"))
            return error_set(invocation->err, ERROR_INPUT,
                             "--json is --format json, so it cannot go with --format %s", request.format);
        request.format = "json";
    }
    if (request.settings.embed && !text_equal(request.format, "header"))
        return error_set(invocation->err, ERROR_INPUT, "--embed is for the header, and no other format");
    if (request.settings.max_entries && !text_equal(request.format, "header") &&
        !text_equal(request.format, "json"))
        return error_set(invocation->err, ERROR_INPUT,
                         "--max-entries is for the header and for JSON, and no other format");
    struct store *store = store_open(options->db, STORE_READ, invocation->err);
    bool ok = store && export_from(invocation, store, &request);
    store_close(store);
    return ok;
}

const struct command command_export = {
    .name = "export",
    .operands = "SPACE",
    .summary = "write the stored winners as a C header, or as source, flags, a patch or data",
    .details =
        "Writes the winners for every stored GPU and size as one self-contained header, to standard output "
        "unless -o is given. "
        "It needs no GPU, and refuses if your space file or its sources have changed since they were tuned. "
        "--set and --gpu choose among the winners. With --max-entries, the header holds only the few "
        "variants that serve all sizes best, and the loss at each size is printed.\n\n"
        "gputune export repack -o repack_tuned.h\ngputune export softmax --max-entries 4 -o "
        "softmax_tuned.h\ngputune export blur.yaml --format source -o blur_tuned.cu",
    .options = {rows, COUNT_OF(rows), sizeof(struct export_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
