#include "tuner/support/words.h"

#include <math.h>
#include <string.h>

#include "tuner/support/memory.h"

const char *next_listed(const char **list)
{
    const char *item = *list ? *list + strspn(*list, ", ") : "";
    size_t length = strcspn(item, ",");
    *list = item + length;
    return length ? keep_copy(item, length) : NULL;
}

bool is_listed(const char *item, const char *list)
{
    if (!list || strcmp(item, list) == 0)
        return true;
    for (const char *next; (next = next_listed(&list));)
        if (strcmp(item, next) == 0)
            return true;
    return false;
}

ktune_status parse_duration(const char *text, double *out_seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"min", 60},  {"m", 60}, {"s", 1},
                 {"h", 3600},  {"d", 86400}, {"", 1}};
    *out_seconds = 0;
    for (const char *next = text; *next;) {
        char *end;
        double number = parse_real(next, &end);
        size_t unit = 0;
        bool is_number = end != next && number >= 0;
        for (end += strspn(end, " ");
             strncmp(end, units[unit].name, strlen(units[unit].name)) != 0;)
            unit++;
        *out_seconds +=
            is_number && (units[unit].name[0] || !*end) ? number * units[unit].seconds : NAN;
        next = isnan(*out_seconds) ? "" : end + strlen(units[unit].name);
    }
    return *out_seconds > 0 && isfinite(*out_seconds)
               ? KTUNE_OK
               : fail(KTUNE_INVALID, "'%s' is not a time such as 90s, 5m or 2h", text);
}
