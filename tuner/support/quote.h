/* Text as a JSON string, quickly enough for millions of them. */
#pragma once

#include <stdio.h>

void print_json_string(FILE *stream, const char *text);
