/* The options of gpu_communities. */
#ifndef GPUGRAPH_COMMUNITIES_OPTIONS_H
#define GPUGRAPH_COMMUNITIES_OPTIONS_H

typedef struct CommunitiesOptions {
    double resolution;
} CommunitiesOptions;

#endif
