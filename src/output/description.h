/* A model for people to read. Each coupled type appears once, and an array as one component, so size hardly matters. */
#pragma once

#include "model/model.h"

void model_describe(const struct model *model, bytes *text);
/* In Graphviz's DOT language. */
void model_draw(const struct model *model, bytes *dot);
