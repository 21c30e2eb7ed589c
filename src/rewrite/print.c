#include "rewrite/module.h"

static void print_instruction(const struct statement *instruction, struct buf *out)
{
    if (instruction->guard)
        buf_printf(out, "@%s ", instruction->guard);
    buf_puts(out, instruction->text);
    for (size_t i = 0; i < instruction->operands.count; i++)
        buf_printf(out, "%s %s", i ? "," : "", instruction->operands.items[i]);
}

static void print_statement(const struct statement *statement, struct buf *out)
{
    switch (statement->kind) {
    case STATEMENT_INSTRUCTION:
        buf_puts(out, "\t");
        print_instruction(statement, out);
        buf_puts(out, ";\n");
        break;
    case STATEMENT_DIRECTIVE:
        buf_printf(out, "\t%s;\n", statement->text);
        break;
    case STATEMENT_LABEL:
        buf_printf(out, "%s:\n", statement->text);
        break;
    case STATEMENT_OPEN:
        buf_puts(out, "\t{\n");
        break;
    case STATEMENT_CLOSE:
        buf_puts(out, "\t}\n");
        break;
    }
}

void ptx_print(const struct ptx_module *module, struct buf *out)
{
    const char suffix[] = {module->suffix, '\0'};
    buf_printf(out, ".version %d.%d\n.target sm_%d%s\n.address_size 64\n", module->version / 10,
               module->version % 10, module->arch, suffix);
    for (const struct item *item = module->items; item && item < module->items + module->count; item++) {
        buf_printf(out, "\n%s", item->head);
        for (size_t i = 0; i < item->settings.count; i++)
            buf_printf(out, "\n%s", item->settings.items[i]);
        buf_puts(out, item->has_body ? "\n{\n" : ";\n");
        for (size_t i = 0; i < item->body.count; i++)
            print_statement(&item->body.items[i], out);
        buf_puts(out, item->has_body ? "}\n" : "");
    }
}
