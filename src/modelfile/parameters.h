/* A model file's parameters: their declarations, and the references to them in its strings. */
#pragma once

#include "modelfile/document.h"

/* Gives the model the file's parameters, and reads the user's settings of them. If the file has the key "parameters",
 * the document becomes one with a value in place of each reference. Without that key a $ is plain text. */
void file_parameters_apply(struct document *document);
