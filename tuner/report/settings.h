/* Shapes and configs as the database has them, NAME=VALUE with spaces between. They are read as
 * text here, since an imported kernel has no descriptor. */
#pragma once

#include <stdbool.h>
#include <string.h>

typedef struct setting {
    const char *name, *value;
    int name_length, value_length;
} setting;

/* Moves *text past the next one. False at the end. */
static inline bool next_setting(const char **text, setting *out_setting)
{
    const char *name = *text + strspn(*text, " ");
    size_t name_length = strcspn(name, "= ");
    const char *value = name + name_length + (name[name_length] == '=');
    *out_setting = (setting){name, value, (int)name_length, (int)strcspn(value, " ")};
    *text = value + out_setting->value_length;
    return *name;
}

static inline bool is_text(const char *bytes, int length, const char *text)
{
    return strncmp(bytes, text, (size_t)length) == 0 && !text[length];
}

static inline bool find_setting(const char *text, const char *name, setting *out_setting)
{
    while (next_setting(&text, out_setting))
        if (is_text(out_setting->name, out_setting->name_length, name))
            return true;
    return false;
}
