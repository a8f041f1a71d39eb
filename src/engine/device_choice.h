/*
 * The choice of device. A job starts on the CPU and moves to the GPU once that is ready and estimated to be
 * faster. It moves back if GPU memory is exhausted or the algorithm requests a CPU fallback.
 */
#ifndef GPUGRAPH_ENGINE_DEVICE_CHOICE_H
#define GPUGRAPH_ENGINE_DEVICE_CHOICE_H

#include "common/protocol.h"
#include "dataset/job.h"
#include "dataset/operations.h"

/* The back end that has the job's data. */
extern const Backend *backend;

/* Both arguments must stay valid until end_device_choice(). */
void begin_device_choice(Job *job, const Request *request);

/* May start the GPU or move the job to it. Waits for a starting GPU only if `is_input_complete`. */
void update_device_choice(bool is_input_complete);

bool should_defer_reduction(void);

/* Runs operation(argument), and repeats it on the CPU after a recoverable error on the GPU. */
void run_with_cpu_fallback(void (*operation)(void *), void *argument);

/* Sets report->is_on_gpu and report->reason. */
void report_device_choice(Report *report);

void end_device_choice(void);

#endif
