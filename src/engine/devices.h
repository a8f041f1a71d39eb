/* Sends the list of GPUs for gpugraph_devices(). */
#ifndef GPUGRAPH_ENGINE_DEVICES_H
#define GPUGRAPH_ENGINE_DEVICES_H

void list_devices(void);

#endif
