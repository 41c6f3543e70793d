#include "program.h"

#include <ctype.h>

static void print_node(FILE *out, const ref_node *node);

static void print_list(FILE *out, const char *open, const ref_node *const *nodes, int count,
                       const char *separator, const char *close)
{
    fputs(open, out);
    for (int n = 0; n < count && nodes[n]; n++) {
        fputs(n ? separator : "", out);
        print_node(out, nodes[n]);
    }
    fputs(close, out);
}

static void print_operation(FILE *out, const ref_node *node)
{
    const ref_operator *entry = &REF_OPERATORS[node->op];
    char symbol[8];
    if (node->op == OP_SELECT) {
        print_list(out, "(", node->operand, 2, " ? ", " : ");
        print_list(out, "", node->operand + 2, 1, "", ")");
    } else if (entry->arity == 1 || isalpha((unsigned char)entry->name[0])) {
        fputs(entry->name, out);
        print_list(out, "(", node->operand, 3, ", ", ")");
    } else {
        snprintf(symbol, sizeof symbol, " %.2s ", entry->name);
        print_list(out, "(", node->operand, 2, symbol, ")");
    }
}

static void print_access(FILE *out, const ref_node *node)
{
    fprintf(out, node->kind == CELL ? "a%02d" : "t%d", node->id);
    if (node->operand[0])
        print_list(out, "[", node->operand, 3, ", ", "]");
    if (node->operand[3])
        print_list(out, ".(", node->operand + 3, 1, "", ")");
}

static void print_node(FILE *out, const ref_node *node)
{
    static const char *const REDUCTIONS[] = {
        [OP_ADD] = "sum(", [OP_MUL] = "product(", [OP_MIN] = "minimum(", [OP_MAX] = "maximum("};
    switch (node->kind) {
    case LITERAL:
        fprintf(out, "%s%s", ref_show(node->literal).text, node->type == KW_F32 ? "f" : "");
        break;
    case SCALAR:
        fprintf(out, "s%d", node->id);
        break;
    case COORDINATE:
        fputc("ijk"[node->axis], out);
        break;
    case EXTENT:
        fprintf(out, "extent(a%02d, %d)", node->id, node->axis);
        break;
    case SHIFT:
        print_list(out, "shift(", node->operand, 1, "", "");
        fprintf(out, ", %d, %d, %d)", node->offset[0], node->offset[1], node->offset[2]);
        break;
    case CONVERT:
    case REINTERPRET:
        fprintf(out, "%s%s", node->kind == CONVERT ? "" : "as_", ref_type_name(node->type));
        print_list(out, "(", node->operand, 1, "", ")");
        break;
    case OPERATION:
        print_operation(out, node);
        break;
    case REDUCTION:
        print_list(out, REDUCTIONS[node->op], node->operand, 1, "", ")");
        break;
    default:
        print_access(out, node);
    }
}

static void print_declaration(FILE *out, const ref_local *local, int id)
{
    fprintf(out, "%s t%d[%d]", ref_type_name(local->type), id, local->length);
    for (int n = 0; local->is_table && n < local->length; n++)
        fprintf(out, "%s%s", n ? ", " : " = ", ref_show(local->table[n]).text);
}

/* All of a statement but its blocks. */
static void print_head(FILE *out, const ref_kernel *kernel, const ref_statement *statement)
{
    static const char *const JUMPS[] = {
        [BREAK] = "break", [CONTINUE] = "continue", [RETURN] = "return"};
    switch (statement->kind) {
    case ATOMIC:
        fprintf(out, "atomic %s ", REF_OPERATORS[statement->op].name);
        /* fall through */
    case ASSIGN:
    case SET:
    case REDUCE:
        print_list(out, "", statement->target, statement->count, ", ", " = ");
        print_list(out, "", statement->value, statement->count, ", ", "");
        break;
    case LET:
        fprintf(out, "%s t%d", ref_type_name(statement->value[0]->type), statement->local);
        print_list(out, " = ", statement->value, 1, "", "");
        break;
    case DECLARE:
        print_declaration(out, &kernel->locals[statement->local], statement->local);
        break;
    case FOR:
        fprintf(out, "for t%d", statement->local);
        print_list(out, " from ", statement->value, 2, " up to ", "");
        break;
    case IF:
    case WHILE:
        print_list(out, statement->kind == IF ? "if " : "while ", statement->value, 1, "", "");
        break;
    default:
        fputs(JUMPS[statement->kind], out);
    }
}

static void print_block(FILE *out, const ref_kernel *kernel, const ref_statement *first, int indent)
{
    for (const ref_statement *statement = first; statement; statement = statement->next) {
        fprintf(out, "%*s", indent, "");
        print_head(out, kernel, statement);
        fputc('\n', out);
        print_block(out, kernel, statement->body, indent + 4);
        if (statement->other)
            fprintf(out, "%*s%s\n", indent, "", statement->kind == IF ? "else" : "step");
        print_block(out, kernel, statement->other, indent + 4);
    }
}

static void print_kernel(FILE *out, const ref_kernel *kernel, int id)
{
    static const char *const SPANS[] = {"whole", "any range", "inner",
                                        "outer", "low face",  "high face"};
    fprintf(out, "kernel k%d%s%s%s%s", id, kernel->listed ? ", on a list" : "",
            kernel->shaped ? ", given its shape" : "", kernel->independent ? ", independent" : "",
            kernel->unchecked ? ", unchecked" : "");
    for (int axis = 0; axis < kernel->rank; axis++)
        fprintf(out, "; %c: %s, reach %d, stride %d, extra %d, sweep %d", "ijk"[axis],
                SPANS[kernel->span[axis]], kernel -> reach[axis], kernel -> stride[axis],
                kernel -> extra[axis], kernel -> sweep[axis]);
    fputc('\n', out);
    print_block(out, kernel, kernel->body, 4);
}

static void print_array(FILE *out, const ref_array *array, int id)
{
    static const char *const STORAGE[] = {"owned",     "wrap", "struct member",
                                          "temporary", "view", "component"};
    fprintf(out, "%s a%02d", ref_type_name(array->type), id);
    for (int axis = 0; axis < array->rank; axis++)
        fprintf(out, "[%d n%c + %d, halo %d]", array->scale[axis], "xyz"[array->along[axis]],
                array -> extra[axis], array -> halo[axis]);
    fprintf(out, " x %d, %s", array->components, STORAGE[array->storage]);
    if (array->storage == COMPONENT)
        fprintf(out, " %d", array->component);
    if (array->root != id)
        fprintf(out, " of a%02d", array->root);
    for (int axis = 0; array->storage == VIEW && axis < array->rank; axis++)
        fprintf(out, ", from %d by %d", (int)array->first[axis], (int)array->step[axis]);
    fputc('\n', out);
}

static void print_step(FILE *out, const ref_program *program, const ref_step *step)
{
    static const char *const RULES[] = {"constant", "periodic", "copy", "mirror cell",
                                        "mirror node"};
    if (step->kind == RUN_KERNEL)
        print_kernel(out, &program->kernels[step->a], step->a);
    else if (step->kind == FILL_HALO)
        fprintf(out, "halo of a%02d, %c %s: %s, %s\n", step->a, "ijk"[step->face / 2],
                step -> face % 2 ? "high" : "low", RULES[step->rule],
                ref_show(step->value->literal).text);
    else if (step->kind >= UNTIL)
        fprintf(out, step->kind == UNTIL ? "until s%d\n" : "on the host, s%d += 2\n", step->a);
    else
        fprintf(out, "%s a%02d, a%02d\n", step->kind == SWAP ? "swap" : "copy", step->a, step->b);
}

void ref_print(FILE *out, const ref_program *program)
{
    for (int n = 0; n < program->array_count; n++)
        print_array(out, &program->arrays[n], n);
    for (int n = 0; n < program->scalar_count; n++)
        fprintf(out, "%s s%d%s", ref_type_name(program->scalars[n]), n,
                n + 1 < program->scalar_count ? ", " : "\n");
    for (int n = 0; n < program->step_count; n++)
        print_step(out, program, &program->steps[n]);
}
