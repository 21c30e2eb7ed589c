/* What an exported winner's rewrites add: the tests of their conditions, and their changes to the launch. */
#ifndef EXPORT_HEADER_REWRITES_H
#define EXPORT_HEADER_REWRITES_H

#include "export/header_writer.h"

/* The functions that the tests call. */
void header_write_condition_helpers(struct header *header);
/* Statements that set `status` unless the `arguments` meet the conditions. */
void header_write_condition_tests(struct header *header, const struct conditions *conditions);
/* Statements that change `launch`, for the function that this expression gives. */
void header_write_launch_changes(struct header *header, const struct conditions *conditions,
                                 const char *function);

/* For an export without the winners' code, which therefore lacks their rewrites. */
void note_lost_rewrites(struct entries *entries);

#endif
