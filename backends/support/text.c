#include "backends/support/text.h"

#include <iconv.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

ktune_status blob_allocate(size_t size, blob *out_blob)
{
    *out_blob = (blob){calloc(size + 1, 1), size};
    return out_blob->data ? KTUNE_OK : out_of_memory();
}

void blob_free(blob *blob)
{
    free(blob->data);
    *blob = (struct blob){0};
}

ktune_status text_begin(text *text)
{
    text->contents = (blob){0};
    text->stream = open_memstream(&text->contents.data, &text->contents.size);
    return text->stream ? KTUNE_OK : out_of_memory();
}

ktune_status text_end(text *text, blob *out_blob)
{
    bool failed = ferror(text->stream);
    if (fclose(text->stream) != 0 || failed) {
        blob_free(&text->contents);
        return out_of_memory();
    }
    *out_blob = text->contents;
    return KTUNE_OK;
}

void text_append(char *buffer, size_t capacity, const char *format, ...)
{
    size_t length = strlen(buffer);
    va_list args;
    va_start(args, format);
    vsnprintf(buffer + length, capacity - length, format, args);
    va_end(args);
}

void print_c_string(FILE *stream, const char *bytes, size_t size)
{
    fputc('"', stream);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte == '\n')
            fputs(i + 1 < size ? "\\n\"\n    \"" : "\\n", stream);
        else if (byte == '"' || byte == '\\' || byte == '?') /* '?' could begin a trigraph */
            fprintf(stream, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            fprintf(stream, "\\%03o", byte);
        else
            fputc(byte, stream);
    }
    fputc('"', stream);
}

static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

void format_real(char *buffer, size_t capacity, double number)
{
    locale_t previous = enter_c_locale();
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(buffer, capacity, "%.*g", digits, number);
        if (strtod(buffer, NULL) == number)
            break;
    }
    leave_c_locale(previous);
    if (!strpbrk(buffer, ".en"))
        text_append(buffer, capacity, ".0");
}

double parse_real(const char *digits, char **out_end)
{
    locale_t previous = enter_c_locale();
    double number = strtod(digits, out_end);
    leave_c_locale(previous);
    return number;
}

const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

ktune_status text_decode(blob bytes, blob *out_text)
{
    bool is_wide = bytes.size >= 2 &&
                   (!memcmp(bytes.data, "\xFF\xFE", 2) || !memcmp(bytes.data, "\xFE\xFF", 2));
    char *from = (char *)skip_byte_order_mark(bytes.data);
    size_t left = bytes.size - (size_t)(from - bytes.data), room = is_wide ? 2 * left : left;
    TRY(blob_allocate(room, out_text));
    char *to = out_text->data;
    if (is_wide) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    } else {
        to = mempcpy(to, from, left);
    }
    *to = '\0';
    out_text->size = (size_t)(to - out_text->data);
    if (strlen(out_text->data) == out_text->size && (!is_wide || left == 0))
        return KTUNE_OK;
    blob_free(out_text);
    return fail(KTUNE_INVALID,
                "the file is not text, or is UTF-16 with no byte order mark; save it as UTF-8");
}
