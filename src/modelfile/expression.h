/* References to a model file's parameters: $name, and ${arithmetic}. */
#pragma once

#include "modelfile/document.h"

/* The length of the parameter's name that the text starts with; 0 if it starts otherwise. */
size_t parameter_name_length(const char *text);
/* Appends the string with values in place of its references. `declared` is the indexed object of the parameters.
 * Returns whether the string was nothing but a reference to a number. */
bool expand_references(const struct document *document, const struct node *declared, const struct node *string,
                       bytes *text);
