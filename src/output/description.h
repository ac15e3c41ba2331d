/* A model for people to read. Each coupled type appears once, and an array as one component, so size hardly matters. */
#pragma once

#include "model/model.h"

void model_describe(const struct model *model, bytes *text);
const char *component_type_name(const struct component *component);
