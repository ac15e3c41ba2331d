/* The message of a process that is about to die. A sweep has it put in a file as well, to record why a run failed. */
#pragma once

#include <stddef.h>

/* Writes to stderr, unless told otherwise. A signal handler may call it. */
void last_words_say(const char *text, size_t size);

enum last_words_use { LAST_WORDS_ALSO, LAST_WORDS_INSTEAD };

/* From now on they go to this descriptor, beside stderr or in its place. -1 ends that. */
void last_words_direct(int descriptor, enum last_words_use use);
