#include "common/schema.h"
#include "dataset/dataset.h"
#include "dataset/graph.h"
#include "dataset/graph_copy.h"
#include "dataset/job.h"
#include "runtime/memory.h"
#include "runtime/owner.h"

/* Each block once, though a view can share one with the edge table. */
typedef struct BlockList {
    size_t count;
    void *blocks[2 * MAX_OWNED_BLOCKS];
} BlockList;

static size_t find_block_index(const BlockList *list, const void *block)
{
    size_t index = 0;
    while (index < list->count && list->blocks[index] != block)
        index++;
    return index;
}

static void add_owned_blocks(BlockList *list, const Owner *owner)
{
    for (int i = 0; i < owner->pointer_count; i++)
        if (*owner->pointers[i] && find_block_index(list, *owner->pointers[i]) == list->count)
            list->blocks[list->count++] = *owner->pointers[i];
}

/* `views` may be nullptr. */
static BlockList list_blocks(const Dataset *dataset, const GraphViews *views)
{
    BlockList list = {};
    add_owned_blocks(&list, &dataset->owner);
    if (views)
        add_owned_blocks(&list, &views->owner);
    return list;
}

size_t count_graph_bytes(const Job *job, bool includes_views)
{
    BlockList list = list_blocks(job->dataset, includes_views ? &job->graph : nullptr);
    size_t bytes = 0;
    for (size_t i = 0; i < list.count; i++)
        bytes += get_block_footprint(list.blocks[i]);
    return bytes;
}

static void set_graph_retained(const GraphCopy *copy, bool is_retained)
{
    BlockList list = list_blocks(&copy->dataset, &copy->views);
    for (size_t i = 0; i < list.count; i++)
        set_block_retained(list.blocks[i], is_retained);
}

void release_graph_views(Job *job)
{
    drop_all_csrs(job);
    release_owned_blocks(&job->graph.owner);
}

static size_t count_views(const GraphViews *graph)
{
    size_t view_count = 0;
    for (const CsrView *view = graph->views; view < graph->views + MAX_CSR_VIEWS; view++)
        view_count += view->csr.offsets != nullptr;
    return view_count;
}

void detach_graph(GraphCopy *copy, Job *job)
{
    /* Views of a job's own edge table can have other node ids, and the next job needs unused entries. */
    if (job->graph.key_ranks || job->workspace.table_copies[TABLE_EDGES].schema.roles ||
        count_views(&job->graph) > MAX_CSR_VIEWS - MAX_JOB_CSR_VIEWS)
        release_graph_views(job);
    clear_table(&job->dataset->tables[TABLE_STARTS]);
    clear_table(&job->dataset->tables[TABLE_TARGETS]);
    copy->is_present = true;
    copy->bytes = count_graph_bytes(job, true);
    ASSIGN_WITH_OWNER(&copy->dataset, job->dataset);
    ASSIGN_WITH_OWNER(&copy->views, &job->graph);
    set_graph_retained(copy, true);
    *job->dataset = (Dataset){};
    job->graph = (GraphViews){};
}

void attach_graph(Job *job, GraphCopy *copy)
{
    set_graph_retained(copy, false);
    ASSIGN_WITH_OWNER(job->dataset, &copy->dataset);
    ASSIGN_WITH_OWNER(&job->graph, &copy->views);
    *copy = (GraphCopy){};
}

static void replace_blocks(Owner *owner, const BlockList *originals, const BlockList *clones)
{
    for (int i = 0; i < owner->pointer_count; i++)
        if (*owner->pointers[i])
            *owner->pointers[i] = clones->blocks[find_block_index(originals, *owner->pointers[i])];
}

void attach_graph_clone(Job *job, const GraphCopy *copy, MemorySpace space)
{
    BlockList originals = list_blocks(&copy->dataset, &copy->views), clones = originals;
    for (size_t i = 0; i < clones.count; i++)
        clones.blocks[i] = copy_block(space, originals.blocks[i]);
    ASSIGN_WITH_OWNER(job->dataset, &copy->dataset);
    ASSIGN_WITH_OWNER(&job->graph, &copy->views);
    replace_blocks(&job->dataset->owner, &originals, &clones);
    replace_blocks(&job->graph.owner, &originals, &clones);
}

void transfer_components(GraphCopy *destination, GraphCopy *source)
{
    if (destination->views.strong_components || !source->views.strong_components)
        return;
    uint32_t *components = move_block(MEMORY_HOST, source->views.strong_components);
    source->views.strong_components = nullptr;
    set_block_retained(components, true);
    own_graph_views(&destination->views)->strong_components = components;
    destination->bytes += get_block_footprint(components);
}

void release_graph_copy(GraphCopy *copy)
{
    BlockList list = list_blocks(&copy->dataset, &copy->views);
    *copy = (GraphCopy){};
    release_blocks((const void *const *)list.blocks, list.count);
}
