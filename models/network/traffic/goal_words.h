/* The words of a GOAL file. Comments are C's, and a line's end is a word, since it ends an operation. */
#pragma once

#include <warpdevs/input.h>

/* A part of the file's text. At the file's end it is empty. */
struct word {
    const char *text;
    uint32_t length;
};

struct goal_words {
    wd_reader *input; /* its `line` is that of `word` */
    struct word word; /* the one that comes next */
};

struct goal_words goal_words_open(wd_reader *input);
/* Returns the word that was next. */
struct word goal_advance(struct goal_words *words);
/* Passes over the next word if it is this one. */
bool goal_accept(struct goal_words *words, const char *word);
void goal_expect(struct goal_words *words, const char *word);
int64_t goal_integer(struct goal_words *words, const char *what, int64_t min, int64_t max);
__attribute__((noreturn)) void goal_refuse_word(const struct goal_words *words, const char *expected);

bool word_is(struct word word, const char *text);
bool word_is_label(struct word word);
