#include "modelfile/expression.h"

#include "base/fraction.h"

#include <ctype.h>
#include <math.h>

enum { MOST_NESTING = 100 };

struct expansion {
    const struct document *document;
    const struct node *declared, *string;
    const char *unread;
    uint32_t nesting;
};

size_t parameter_name_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length > 0 && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

static NORETURN void refuse_syntax(const struct expansion *expansion, const char *expected) {
    const char *whole = node_string(expansion->document, expansion->string);
    if (*expansion->unread == '\0')
        document_refuse(expansion->document, expansion->string, "\"%.80s\" ends where %s should be", whole, expected);
    document_refuse(expansion->document, expansion->string, "\"%.80s\" has \"%.20s\" where %s should be", whole,
                    expansion->unread, expected);
}

/* Returns its position among the parameters. */
static uint32_t read_name(struct expansion *expansion) {
    const size_t length = parameter_name_length(expansion->unread);
    const char *name = builder_copy_text(expansion->document->builder, expansion->unread, length);
    expansion->unread += length;
    return node_position(expansion->document, expansion->declared, name, expansion->string, "parameter");
}

/* As it was typed. The model's own parameters are the first to be noted. */
static const char *value_of(const struct expansion *expansion, uint32_t position) {
    return expansion->document->builder->model->parameter_texts.items[position].text;
}

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static bool parse_whole(const char *text, struct fraction *number) {
    const char *rest = fraction_parse(after_spaces(text), number);
    return rest && *after_spaces(rest) == '\0';
}

static bool takes(struct expansion *expansion, char symbol) {
    expansion->unread = after_spaces(expansion->unread);
    if (*expansion->unread != symbol)
        return false;
    expansion->unread++;
    return true;
}

static struct fraction read_parameter(struct expansion *expansion) {
    const uint32_t position = read_name(expansion);
    struct fraction number;
    if (!parse_whole(value_of(expansion, position), &number))
        document_refuse(
            expansion->document, expansion->string, "parameter %s is \"%.80s\", and arithmetic needs a plain number",
            expansion->document->builder->model->definition->parameters[position].name, value_of(expansion, position));
    return number;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than MOST_NESTING
static struct fraction read_sum(struct expansion *expansion);

static struct fraction read_factor(struct expansion *expansion) {
    if (++expansion->nesting > MOST_NESTING)
        document_refuse(expansion->document, expansion->string, "its arithmetic is nested more than %d levels deep",
                        MOST_NESTING);
    struct fraction number;
    if (takes(expansion, '-')) {
        number = fraction_subtract(fraction_of_integer(0), read_factor(expansion));
    } else if (takes(expansion, '(')) {
        number = read_sum(expansion);
        if (!takes(expansion, ')'))
            refuse_syntax(expansion, "one of + - * / )");
    } else if (parameter_name_length(expansion->unread) > 0) {
        number = read_parameter(expansion);
    } else {
        const char *rest = fraction_parse(expansion->unread, &number);
        if (!rest)
            refuse_syntax(expansion, "a number or a parameter's name");
        expansion->unread = rest;
    }
    expansion->nesting--;
    return number;
}

static struct fraction read_product(struct expansion *expansion) {
    for (struct fraction product = read_factor(expansion);;) {
        if (takes(expansion, '*'))
            product = fraction_multiply(product, read_factor(expansion));
        else if (takes(expansion, '/'))
            product = fraction_divide(product, read_factor(expansion));
        else
            return product;
        if (!isfinite(product.value))
            document_refuse(expansion->document, expansion->string, "\"%.80s\" divides by zero, or overflows",
                            node_string(expansion->document, expansion->string));
    }
}

static struct fraction read_sum(struct expansion *expansion) {
    for (struct fraction sum = read_product(expansion);;) {
        if (takes(expansion, '+'))
            sum = fraction_add(sum, read_product(expansion));
        else if (takes(expansion, '-'))
            sum = fraction_subtract(sum, read_product(expansion));
        else
            return sum;
    }
}
// NOLINTEND(misc-no-recursion)

/* These two return whether what they append is a number. */
static bool append_parameter(struct expansion *expansion, bytes *text) {
    const uint32_t position = read_name(expansion);
    const wd_kind kind = expansion->document->builder->model->definition->parameters[position].kind;
    const char *typed = value_of(expansion, position);
    struct fraction number;
    const bool is_number = kind != WD_TEXT && kind != WD_CHOICE && parse_whole(typed, &number);
    /* An index cannot be 1e3 or 3.0. Leading zeros stay, as a file's name may need them. */
    if (is_number && kind == WD_INTEGER && strpbrk(typed, ".eE"))
        fraction_print(number, text);
    else
        bytes_append_text(text, typed);
    return is_number;
}

static bool append_reference(struct expansion *expansion, bytes *text) {
    if (parameter_name_length(expansion->unread) > 0)
        return append_parameter(expansion, text);
    if (*expansion->unread != '{')
        refuse_syntax(expansion, "a parameter's name, { or a second $");
    expansion->unread = after_spaces(expansion->unread + 1);
    const size_t length = parameter_name_length(expansion->unread);
    bool is_number = true;
    if (length > 0 && *after_spaces(expansion->unread + length) == '}') {
        is_number = append_parameter(expansion, text);
    } else {
        const struct fraction number = read_sum(expansion);
        if (!isfinite(number.value))
            document_refuse(expansion->document, expansion->string, "its arithmetic overflows");
        fraction_print(number, text);
    }
    if (!takes(expansion, '}'))
        refuse_syntax(expansion, "one of + - * / }");
    return is_number;
}

bool expand_references(const struct document *document, const struct node *declared, const struct node *string,
                       bytes *text) {
    const char *whole = node_string(document, string);
    struct expansion expansion = {document, declared, string, whole};
    bool is_number = false;
    while (*expansion.unread != '\0') {
        const char *piece = expansion.unread++;
        is_number = false;
        if (*piece != '$')
            bytes_append_char(text, *piece);
        else if (piece[1] == '$')
            bytes_append_char(text, *expansion.unread++);
        else
            is_number = append_reference(&expansion, text) && piece == whole;
        if (text->count > (size_t)2 * MAX_MODEL_FILE_SIZE)
            document_refuse(document, string, "with its parameters' values, the file's strings are longer than %d MiB",
                            2 * MAX_MODEL_FILE_SIZE >> 20);
    }
    return is_number;
}
