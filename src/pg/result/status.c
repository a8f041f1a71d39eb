/* gpugraph_last_run() and gpugraph_devices(). */
#include "pg/result/status.h"

#include "common/protocol.h"
#include "pg/base/machine.h"
#include "pg/base/settings.h"
#include "pg/ipc/channel.h"
#include "pg/ipc/engine_process.h"
#include "pg/ipc/reply.h"
#include "pg/result/last_run.h"

#include "funcapi.h"
#include "utils/builtins.h"

static const char *get_device_name(const RunStatistics *run)
{
    return run->report.is_on_gpu ? "gpu" : "cpu";
}

static void return_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
    ReturnSetInfo *set = (ReturnSetInfo *)fcinfo->resultinfo;
    tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}

PG_FUNCTION_INFO_V1(gpugraph_last_run);
Datum gpugraph_last_run(PG_FUNCTION_ARGS)
{
    InitMaterializedSRF(fcinfo, 0);
    const RunStatistics *run = get_last_run();
    if (!run)
        PG_RETURN_VOID();
    const Report *report = &run->report;
    Datum values[] = {CStringGetTextDatum(run->function),      CStringGetTextDatum(get_device_name(run)),
                      CStringGetTextDatum(report->reason),     UInt64GetDatum(run->read_row_count),
                      UInt64GetDatum(report->node_count),      UInt32GetDatum(run->worker_count),
                      UInt64GetDatum(report->iteration_count), Float8GetDatum(run->read_ms),
                      Float8GetDatum(report->build_ms),        Float8GetDatum(report->compute_ms),
                      UInt64GetDatum(report->peak_host_bytes), UInt64GetDatum(report->peak_device_bytes)};
    return_row(fcinfo, values, (bool[lengthof(values)]){false});
    PG_RETURN_VOID();
}

/* Values that vary between runs are shown only with TIMING, so that plans can be compared. */
void explain_run_statistics(const RunStatistics *run, ExplainState *explain)
{
    const Report *report = &run->report;
    ExplainPropertyText("Device", get_device_name(run), explain);
    ExplainPropertyText("Reason", report->reason, explain);
    ExplainPropertyUInteger("Rows Read", nullptr, run->read_row_count, explain);
    ExplainPropertyUInteger("Nodes", nullptr, report->node_count, explain);
    if (!explain->timing)
        return;
    ExplainPropertyUInteger("Read Workers", nullptr, run->worker_count, explain);
    ExplainPropertyUInteger("Iterations", nullptr, report->iteration_count, explain);
    ExplainPropertyFloat("Read Time", "ms", run->read_ms, 3, explain);
    ExplainPropertyFloat("Build Time", "ms", report->build_ms, 3, explain);
    ExplainPropertyFloat("Compute Time", "ms", report->compute_ms, 3, explain);
    ExplainPropertyUInteger("Peak Host Memory", "kB", report->peak_host_bytes / 1024, explain);
    ExplainPropertyUInteger("Peak Device Memory", "kB", report->peak_device_bytes / 1024, explain);
}

static void return_device(FunctionCallInfo fcinfo, const char *kind, const DeviceInfo *device)
{
    char *name = pnstrdup(device->name, TEXT_BYTES),
         *unusable_reason = pnstrdup(device->unusable_reason, TEXT_BYTES);
    Datum values[] = {CStringGetTextDatum(kind), CStringGetTextDatum(name), UInt64GetDatum(device->bytes),
                      BoolGetDatum(!*unusable_reason), CStringGetTextDatum(unusable_reason)};
    return_row(fcinfo, values, (bool[]){false, !*name, !*name, false, !*unusable_reason});
}

/* The engine queries the driver, so that a driver fault cannot crash the backend. */
static void return_gpus(Channel *channel, void *fcinfo)
{
    void *arrays[ARRAY_COUNT];
    send_message(channel, (Message){.kind = MESSAGE_LIST_DEVICES});
    size_t gpu_count = receive_reply(channel, arrays, nullptr).array_bytes[0] / sizeof(DeviceInfo);
    for (size_t i = 0; i < gpu_count; i++)
        return_device(fcinfo, "gpu", (DeviceInfo *)arrays[0] + i);
}

PG_FUNCTION_INFO_V1(gpugraph_devices);
Datum gpugraph_devices(PG_FUNCTION_ARGS)
{
    InitMaterializedSRF(fcinfo, 0);
    DeviceInfo cpu = {.bytes = get_machine_memory()};
    int thread_count = get_current_settings().thread_count;
    snprintf(cpu.name, sizeof cpu.name, "%d thread%s", thread_count, thread_count == 1 ? "" : "s");
    return_device(fcinfo, "cpu", &cpu);
    run_with_engine((Request){}, return_gpus, fcinfo);
    PG_RETURN_VOID();
}
