/* Tells pointers from numbers, among bytes whose type is not known. */
#pragma once

#include "base/bytes.h"

/* Zero is ready for use. */
struct pointer_search {
    size_t tries;
};

/* The offset of the first word that is the address of something in this process, or else the size. */
size_t find_pointer(struct pointer_search *search, const char *data, size_t size);
/* Whether two words, which would be equal if they were numbers, are both addresses. */
bool are_pointers(const char *word, const char *other_word);
/* Ends a message that has named the atomic. The holder is, for example, "its state". */
void explain_pointer(const char *holder, size_t offset, bytes *text);
