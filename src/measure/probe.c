#include "measure/probe.h"

#include "base/clock.h"
#include "measure/session.h"

static const uint64_t TIMEOUT_NS = 120 * SECOND_NS;

bool probe_measure(const struct context *context, int device, struct probe *probe, struct error *err)
{
    const struct session_settings settings = {
        .device = device, .timeout_ns = TIMEOUT_NS, .compile_timeout_ns = TIMEOUT_NS};
    struct session *session = session_open(context, &settings, NULL, err);
    bool ok = session && session_probe(session, true, UINT32_MAX, probe, err);
    session_close(session);
    return ok;
}
