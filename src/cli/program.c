#include "cli/program.h"

#include "cli/signals.h"
#include "report/summary.h"
#include "store/ranking.h"

bool program_command_open(struct program_command *command, const char *root,
                          const struct program_spec *program, struct texts own_files)
{
    struct invocation *invocation = command->invocation;
    texts_add(&own_files, &invocation->arena, command->db);
    command->meter = meter_new();
    command->tuning.request = (struct program_tuning_request){
        .context = &invocation->context,
        .settings = command->settings,
        .hides_other_gpus = arguments_have(&invocation->arguments, "device"),
        .byte_limit = command->byte_limit,
        .own_files = own_files,
        .observer = {meter_update, &command->meter},
    };
    signals_watch(&invocation->context);
    if (!program_open(&command->tuning, root, program, invocation->err))
        return false;
    invocation_note("",
                    arena_printf(&invocation->arena, "Building and running a copy of %s, as it is written",
                                 command->tuning.workshop.tree.root));
    return true;
}

static const char *reason_for_no_change(const struct run *run, struct arena *arena)
{
    const struct ranking ranking = ranking_of(&run->trials, arena);
    if (!run->trials.count)
        return NOTHING_TO_CHECK;
    if (ranking.speedup <= 0)
        return arena_printf(arena, "the program varies more than its first runs showed: %s",
                            ranking.baseline->result.reason);
    return ranking.best == ranking.baseline ? "no variant that passed is measurably faster" : NULL;
}

bool program_command_tune(struct program_command *command, const struct spec *spec)
{
    struct invocation *invocation = command->invocation;
    struct store *store = store_open(command->db, STORE_WRITE, invocation->err);
    const struct run *run =
        store ? program_tune(&command->tuning, spec, store, &invocation->arena, invocation->err) : NULL;
    store_close(store);
    meter_clear(&command->meter);
    if (!run)
        return invocation->err->kind == ERROR_INTERRUPTED && error_hint(invocation->err, RESUME_HINT);
    command->optimized = (struct optimized){spec, run, NULL, reason_for_no_change(run, &invocation->arena)};
    if (command->json) {
        invocation_warn(&run->warnings);
    } else if (run->finished) {
        summary_print(run, command->top, false, &invocation->style, &invocation->out);
        optimized_print(&command->optimized, &invocation->style, &invocation->out);
    }
    return true;
}

bool program_command_conclude(const struct program_command *command)
{
    struct invocation *invocation = command->invocation;
    if (ranking_of(&command->optimized.run->trials, &invocation->arena).speedup > 0)
        return true;
    error_write(invocation->err, ERROR_ANSWER, "no patch, as %s", command->optimized.reason);
    return error_hint(invocation->err, "give it a fixed seed, and have it print or write its result; or set "
                                       "`check` to a command that judges it");
}
