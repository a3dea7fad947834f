/* Prints what this machine allows. */
#pragma once

#include "record/sampler/capabilities.h"

#include <stdio.h>

void doctor_print(const struct examination *examination, FILE *out);
void doctor_print_json(const struct examination *examination, FILE *out);
