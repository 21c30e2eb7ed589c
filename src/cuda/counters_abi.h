/*
 * The range profiler's parameter records. They are declared here because toolkits often lack its headers, and
 * those are not C. Each starts with its size up to the end of its last member.
 */
#ifndef CUDA_COUNTERS_ABI_H
#define CUDA_COUNTERS_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { PROFILER_USER_RANGE = 2, PROFILER_USER_REPLAY = 3 };
enum { PROFILER_NOT_PERMITTED = 35, PROFILER_NOT_PERMITTED_IN_GUEST = 40 };

struct call_head {
    size_t size;
    void *reserved;
};
struct chip_call {
    struct call_head head;
    size_t device;
    const char *chip;
};
struct host_call {
    struct call_head head;
    int kind;
    const char *chip;
    const uint8_t *availability;
    void *host;
};
struct object_call {
    struct call_head head;
    void *object;
};
struct properties_call {
    struct call_head head;
    void *host;
    const char *name, *description, *unit, *dimension;
    int kind;
};
struct metrics_call {
    struct call_head head;
    void *host;
    const char *const *names;
    size_t count;
};
struct size_call {
    struct call_head head;
    void *object;
    size_t size;
};
struct image_call {
    struct call_head head;
    void *object;
    size_t size;
    uint8_t *image;
};
struct enable_call {
    struct call_head head;
    void *context, *profiler;
};
struct data_size_call {
    struct call_head head;
    void *profiler;
    const char *const *names;
    size_t count, ranges;
    uint32_t nodes;
    size_t size;
};
struct configure_call {
    struct call_head head;
    void *profiler;
    size_t config_size;
    const uint8_t *config;
    size_t data_size;
    uint8_t *data;
    int range, replay;
    size_t ranges;
    uint16_t levels, first_level;
    size_t pass;
    uint16_t level;
};
struct push_call {
    struct call_head head;
    void *profiler;
    const char *name;
};
struct stop_call {
    struct call_head head;
    void *profiler;
    size_t pass, level;
    uint8_t finished;
};
struct evaluate_call {
    struct call_head head;
    void *host;
    const uint8_t *data;
    size_t data_size, range;
    const char *const *names;
    size_t count;
    double *values;
};

#endif
