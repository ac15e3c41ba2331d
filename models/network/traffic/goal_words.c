#include "network/traffic/goal_words.h"

#include "network/traffic/traffic.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_QUOTE = 40 };

/* Past blanks and comments, but not past a line's end outside a comment. NULL if a comment is never closed. */
static const char *skip_space(const char *text, size_t *line) {
    for (;;) {
        while (*text == ' ' || *text == '\t')
            text++;
        if (text[0] == '#' || (text[0] == '/' && text[1] == '/'))
            return strchrnul(text, '\n');
        if (text[0] != '/' || text[1] != '*')
            return text;
        const char *end = strstr(text + 2, "*/");
        if (!end)
            return NULL;
        for (; text < end + 2; text++)
            *line += *text == '\n';
    }
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_letter(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') || character == '_';
}

/* A name, a number, or else one character. */
static struct word word_at(const char *text) {
    const char *end = text + (*text != '\0');
    if (is_letter(*text)) {
        while (is_letter(*end) || is_digit(*end))
            end++;
    } else if (is_digit(*text) || (*text == '-' && is_digit(*end))) {
        while (is_digit(*end))
            end++;
    }
    return (struct word){text, (uint32_t)(end - text)};
}

bool is_goal(const char *text) {
    size_t line = 0;
    while ((text = skip_space(text, &line)) && *text == '\n')
        text++;
    if (!text)
        return false;
    const struct word first = word_at(text);
    if (!word_is(first, "num_ranks") && !word_is(first, "rank"))
        return false;
    text = skip_space(text + first.length, &line);
    return text && is_digit(*text) && (word_is(first, "num_ranks") || strchr(text, '{'));
}

struct word goal_advance(struct goal_words *words) {
    const struct word passed = words->word;
    words->input->line += passed.length > 0 && *passed.text == '\n';
    const char *text = skip_space(passed.text + passed.length, &words->input->line);
    if (!text)
        wd_reader_refuse(words->input, "the comment is never closed");
    words->word = word_at(text);
    return passed;
}

struct goal_words goal_words_open(wd_reader *input) {
    struct goal_words words = {input, {input->text, 0}};
    input->line = 1;
    goal_advance(&words);
    return words;
}

bool word_is(struct word word, const char *text) {
    return *word.text == *text && strlen(text) == word.length && memcmp(word.text, text, word.length) == 0;
}

bool word_is_label(struct word word) {
    return is_letter(*word.text);
}

bool goal_accept(struct goal_words *words, const char *word) {
    if (!word_is(words->word, word))
        return false;
    goal_advance(words);
    return true;
}

static int quoted_length(struct word word) {
    return word.length < LONGEST_QUOTE ? (int)word.length : LONGEST_QUOTE;
}

void goal_refuse_word(const struct goal_words *words, const char *expected) {
    const struct word word = words->word;
    if (word.length == 0 || *word.text == '\n')
        wd_reader_refuse(words->input, "the %s ends where %s is expected", word.length ? "line" : "file", expected);
    if (!isprint((unsigned char)*word.text))
        wd_reader_refuse(words->input, "%s is expected, and not a character outside ASCII's printable ones", expected);
    wd_reader_refuse(words->input, "%s is expected, and not \"%.*s\"", expected, quoted_length(word), word.text);
}

void goal_expect(struct goal_words *words, const char *word) {
    if (!goal_accept(words, word))
        goal_refuse_word(words, wd_format(words->input->builder, "\"%s\"", word));
}

int64_t goal_integer(struct goal_words *words, const char *what, int64_t min, int64_t max) {
    const struct word word = words->word;
    if (word.length == 0 || word_is_label(word) || !is_digit(word.text[word.length - 1]))
        goal_refuse_word(words, wd_format(words->input->builder, "a number for %s", what));
    if (word.length > LONGEST_QUOTE)
        wd_reader_refuse(words->input, "%s: the number has too many digits", what);
    char digits[LONGEST_QUOTE + 1];
    memcpy(digits, word.text, word.length);
    digits[word.length] = '\0';
    const int64_t value = wd_reader_integer(words->input, digits, what, min, max);
    goal_advance(words);
    return value;
}
