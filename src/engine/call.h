/* Executes one call: receives the rows, numbers their keys, runs the algorithm and sends the result. */
#ifndef GPUGRAPH_ENGINE_CALL_H
#define GPUGRAPH_ENGINE_CALL_H

void serve_call(void);

#endif
