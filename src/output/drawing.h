#pragma once

#include "model/model.h"

/* The hierarchy for Graphviz. What is alike is drawn once, so that the drawing does not grow with a regular model. */
void model_draw(const struct model *model, bytes *dot);
