/* From clean text to lines and words. */
#include "input/field.h"

static char *skip_blanks(char *text) {
    while (input_is_blank(*text))
        text++;
    return text;
}

/* Ends the text at `end`, less any blanks before it. Returns what follows `end`, or NULL if nothing does. */
static char *cut(const char *start, char *end) {
    char *rest = *end == '\0' ? NULL : end + 1;
    while (end > start && input_is_blank(end[-1]))
        end--;
    *end = '\0';
    return rest;
}

char *wd_reader_line(wd_reader *input) {
    input->line_rest = NULL;
    while (input->unread && *input->unread != '\0') {
        char *line = skip_blanks(input->unread);
        input->unread = cut(line, strchrnul(line, '\n'));
        input->line++;
        if (*line != '\0')
            return line;
    }
    return NULL;
}

bool input_starts_comment(const char *text) {
    static const char *const errors[] = {"#N/A",  "#REF!",  "#VALUE!", "#DIV/0!", "#NAME?",
                                         "#NUM!", "#NULL!", "#SPILL!", "#CALC!",  "#ERROR!"};
    if (text[0] != '#')
        return false;
    for (size_t i = 0; i < LENGTH(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return false;
    return true;
}

char *wd_reader_statement(wd_reader *input) {
    for (char *line = NULL; (line = wd_reader_line(input));) {
        char *mark = strchr(line, '#');
        while (mark && !input_starts_comment(mark))
            mark = strchr(mark + 1, '#');
        if (mark)
            cut(line, mark);
        if (*line != '\0')
            return line;
    }
    return NULL;
}

static char *take_word(char **rest) {
    char *word = skip_blanks(*rest);
    char *end = word;
    while (*end != '\0' && !input_is_blank(*end))
        end++;
    *rest = cut(word, end);
    return word;
}

char *wd_reader_word(wd_reader *input) {
    char *rest = input->line_rest ? input->line_rest : wd_reader_statement(input);
    char *word = rest ? take_word(&rest) : NULL;
    input->line_rest = rest;
    return word;
}

static char *take_field(const wd_reader *input, char **rest, char separator) {
    char *text = *rest;
    const struct field field = field_scan(text, separator);
    if (field.fault)
        field_refuse(input, &field);
    *rest = *field.end == '\0' ? NULL : text + (field.end + 1 - text);
    field_copy(&field, text);
    return text;
}

size_t wd_reader_split(const wd_reader *input, char *line, char separator, char **fields, size_t capacity) {
    size_t count = 0;
    while (line) {
        char *field = separator == ' ' ? take_word(&line) : take_field(input, &line, separator);
        if (separator == ' ' && *field == '\0')
            continue;
        if (count < capacity)
            fields[count] = field;
        count++;
    }
    return count;
}
