/* The .npy files of a captured launch's buffers, which are made from the injected library's. */
#ifndef CAPTURE_CASE_FILES_H
#define CAPTURE_CASE_FILES_H

#include "capture/case.h"

enum segment_file {
    FILE_BEFORE,
    FILE_AFTER,    /* the same file as the first, if the launch changed nothing */
    FILE_POISONED, /* what it starts as, if it starts poisoned */
};

const char *segment_file_name(const struct segment *segment, enum segment_file file,
                              struct arena *arena) NEVER_NULL;

/* Also finds the end of its changes. */
bool segment_make_files(const struct captured_case *captured, struct segment *segment);
/* Has each file's header claim as much as its segment's use keeps. Nothing is lost by that. */
bool case_write_headers(const struct captured_case *captured);
/* Cuts the files to that size, and removes those that the space does not name. */
bool case_trim_files(const struct captured_case *captured);

/* Repeats what is kept of its first values until it has this many bytes. */
bool segment_lengthen(const struct captured_case *captured, struct segment *segment, uint64_t bytes);

/* Maps the file. `data` gets the segment's bytes in it. */
bool segment_map(const struct captured_case *captured, const struct segment *segment, enum segment_file file,
                 struct mapping *whole, struct mapping *data);
/* From what a launch left of a buffer that was all poison. */
bool segment_make_poisoned(const struct captured_case *captured, const struct segment *segment,
                           const char *left_path, unsigned char poison);
/* Whether a region held these bytes before the launch, or only zeros if there are none. */
bool region_starts_as(const struct captured_case *captured, const struct seen_region *region,
                      struct mapping bytes);

#endif
