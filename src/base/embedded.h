/* Files built into the binary, by their paths in the source tree. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

struct embedded_file {
    const char *path, *text;
};

/* Ends with a null path. */
extern const struct embedded_file embedded_files[];

/* Null if there is no such file. */
const char *embedded_text(const char *path);

#endif
