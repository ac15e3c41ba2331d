/* A Select function that is written as a list of exceptions to the Select order. */
#pragma once

#include "modelfile/document.h"

/* The coupled model has its components. */
void select_rules_read(const struct document *document, const struct node *list, const struct node *components,
                       wd_coupled *coupled);
