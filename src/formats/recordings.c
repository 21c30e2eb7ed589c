#include "formats/recordings.h"

#include "formats/read_csv.h"
#include "formats/read_json.h"

#include <string.h>
#include <zlib.h>

static bool is_json(const char *text)
{
    text += text_bom_length(text);
    return text[strspn(text, " \t\r\n")] == '{';
}

bool recording_parse(const char *text, struct arena *arena, struct recording *recording, struct error *err)
{
    *recording = (struct recording){0};
    const char *body = text + text_bom_length(text);
    bool ok = is_json(text) ? recording_parse_json(body, arena, recording, err)
                            : recording_parse_csv(body, arena, recording, err);
    if (ok && !recording->count)
        return error_set(err, ERROR_INPUT, "1: it holds no results");
    return ok;
}

static bool read_whole(gzFile file, struct buf *text, struct error *err)
{
    char chunk[65536];
    while (text->size <= RECORDING_SIZE_LIMIT) {
        int got = gzread(file, chunk, sizeof chunk);
        if (got <= 0)
            break;
        if (memchr(chunk, 0, (size_t)got))
            return error_set(err, ERROR_INPUT,
                             "it is not plain text. If it is UTF-16 or a spreadsheet, save it as UTF-8 text; "
                             "if it is a gzipped store, unpack it");
        buf_add(text, chunk, (size_t)got);
    }
    int status = Z_OK;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return error_errno(err, "cannot read it");
    if (status != Z_OK)
        return error_set(err, ERROR_INPUT, "its gzip data is truncated or corrupt");
    if (text->size > RECORDING_SIZE_LIMIT)
        return error_set(err, ERROR_INPUT, "it is larger than the limit of %s",
                         format_bytes(RECORDING_SIZE_LIMIT).text);
    return true;
}

bool recording_read(const char *path, struct arena *arena, struct recording *recording, struct error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    struct buf text = {0};
    bool ok = read_whole(file, &text, err) || error_prefix(err, "%s: ", path);
    if (ok && text.size && is_json(text.data))
        replace_json_non_numbers(text.data);
    ok = ok && (recording_parse(buf_text(&text), arena, recording, err) || error_prefix(err, "%s:", path));
    gzclose(file);
    buf_free(&text);
    return ok;
}
