/* Messages between the parent and a worker. */
#ifndef WORKER_PROTOCOL_H
#define WORKER_PROTOCOL_H

#include "worker/requests.h"

enum message_kind {
    REQUEST_DEVICES, /* nothing; the reply holds every target */
    REQUEST_OPEN,    /* a device's index; the reply holds its target, and the context is made after it */
    REQUEST_HELPERS, /* the helpers' plan */
    REQUEST_LOAD,    /* then the descriptor of each shared memory that it has */
    REQUEST_DATA,    /* the reply holds warnings */
    REQUEST_DOUBTS,  /* one for each buffer; the reply holds them too */
    REQUEST_BARE,
    REQUEST_TRIAL, /* the reply holds the names of the variables that it changes */
    REQUEST_RACE,
    REQUEST_WATCH,        /* a plan, which need not be present */
    REQUEST_TIME_LOADING, /* a plan; the reply holds the times */
    REQUEST_PROBE,        /* the reply holds the probe */
    REQUEST_POWER_CAP,    /* a plan; the reply holds the cap in watts, or zero if the plan stays under it */
    REQUEST_COUNT,        /* the reply holds the counters */
    REQUEST_KERNEL_TIME,  /* as for the counters; the reply holds the time */
    REQUEST_TRACE,        /* the reply holds the trace */
    MESSAGE_BEAT,
    MESSAGE_CALL,  /* the size at which to run the reference function; the parent answers with a result */
    MESSAGE_REPLY, /* a verdict; then, if all went well, what was asked for */
};

/* Sent before each wait. */
struct beat {
    bool runs_users_code;
    uint64_t patience_ns;
    uint32_t subject;
    char stage[200];
};

struct verdict {
    bool failed;      /* with `err` */
    bool broken;      /* the worker must be replaced */
    uint32_t subject; /* the racer that `result` blames */
    struct error err;
    struct result result;
};

void wire_verdict(struct wire *wire, struct verdict *verdict);
void wire_targets(struct wire *wire, struct target **targets, size_t *count);
void wire_load_request(struct wire *wire, struct load_request *request);
void wire_load_reply(struct wire *wire, struct load_reply *reply);
void wire_data_request(struct wire *wire, struct data_request *request);
void wire_doubts(struct wire *wire, struct doubt *doubts, size_t count);
void wire_bare_request(struct wire *wire, struct bare_request *request);
void wire_trial_request(struct wire *wire, struct trial_request *request);
void wire_probe_request(struct wire *wire, struct probe_request *request);
void wire_race_request(struct wire *wire, struct race_request *request);
void wire_race_reply(struct wire *wire, struct race_reply *reply);
void wire_watch_reply(struct wire *wire, struct watch_reply *reply);
void wire_trace_request(struct wire *wire, struct trace_request *request);
void wire_count_request(struct wire *wire, struct count_request *request);

#endif
