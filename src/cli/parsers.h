/* Reads the kinds of value that options take. */
#ifndef CLI_PARSERS_H
#define CLI_PARSERS_H

#include "tune/multi_gpu.h"

struct device_list {
    bool all;
    size_t count;
    int items[GPU_LIMIT];
};

struct parser {
    bool (*parse)(const char *text, void *field, struct arena *arena, struct error *err);
    size_t field_size;
};

/* Beside each is the type of its field. */
extern const struct parser switch_parser;    /* bool */
extern const struct parser text_parser;      /* const char * */
extern const struct parser list_parser;      /* struct texts */
extern const struct parser devices_parser;   /* struct device_list */
extern const struct parser device_parser;    /* int */
extern const struct parser seed_parser;      /* uint64_t */
extern const struct parser count_parser;     /* uint64_t */
extern const struct parser jobs_parser;      /* uint64_t */
extern const struct parser duration_parser;  /* uint64_t */
extern const struct parser bytes_parser;     /* uint64_t */
extern const struct parser l2_parser;        /* bool */
extern const struct parser timing_parser;    /* enum timing */
extern const struct parser objective_parser; /* enum objective */
extern const struct parser l2_filter_parser, timing_filter_parser, objective_filter_parser; /* const char * */
extern const struct parser strategy_parser;                                                 /* const char * */
extern const struct parser cuda_version_parser;                                             /* uint64_t */

/* Reads 90, 9.0, sm_90 or sm_90a. */
bool parse_arch(const char *text, int64_t *arch, struct error *err);
void add_strategy_names(struct texts *words, struct arena *arena);

#endif
