#include "dataset/graph.h"

#include "common/error_code.h"
#include "common/schema.h"
#include "dataset/csr_builder.h"
#include "dataset/dataset.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/error.h"
#include "runtime/owner.h"

Edges get_edges(const Job *job)
{
    const Table *table = get_table(job, TABLE_EDGES);
    Edges edges = {get_id_count(job, SPACE_NODES),
                   table->row_count,
                   get_key_ids(table, ROLE_SOURCE),
                   get_key_ids(table, ROLE_TARGET),
                   job->ignores_weights ? nullptr : table->values,
                   job->graph.key_ranks,
                   job->ignores_edge_ids ? nullptr : table->edge_ids,
                   job->ignores_times ? nullptr : table->times};
    return edges;
}

GraphViews *own_graph_views(GraphViews *graph)
{
    if (graph->owner.pointer_count == 0) {
        for (CsrView *view = graph->views; view < graph->views + MAX_CSR_VIEWS; view++)
            own_csr(&graph->owner, &view->csr);
        OWN(&graph->owner, graph->strong_components);
        OWN(&graph->owner, graph->key_ranks);
    }
    return graph;
}

GraphViews *get_graph_views(Job *job)
{
    return own_graph_views(&job->graph);
}

static bool uses_input_weights(const Job *job, CsrProperties properties)
{
    return properties.weights != WEIGHTS_NONE && get_edges(job).weights;
}

static bool are_equal_properties(CsrProperties a, CsrProperties b)
{
    return a.direction == b.direction && a.duplicates == b.duplicates && a.self_loops == b.self_loops &&
           a.weights == b.weights && a.has_edge_ids == b.has_edge_ids;
}

static CsrView *find_view(Job *job, CsrProperties properties)
{
    for (CsrView *view = job->graph.views; view < job->graph.views + MAX_CSR_VIEWS; view++)
        if (view->csr.offsets && are_equal_properties(view->properties, properties) &&
            view->has_input_weights == uses_input_weights(job, properties))
            return view;
    return nullptr;
}

/* With the dataset's own table too, which the job may have replaced by a copy since. */
static bool shares_edge_column(const Job *job, const CsrView *view)
{
    const Table *tables[] = {get_table(job, TABLE_EDGES), &job->dataset->tables[TABLE_EDGES]};
    for (const Table **table = tables; table < tables + 2; table++)
        for (int c = 0; c < (*table)->schema.key_count; c++)
            if (view->csr.targets == (*table)->keys[c].ids)
                return true;
    return false;
}

/* The row order must not matter to a value, another key column or another view. */
static bool can_sort_edge_table(const Job *job)
{
    const TableSchema *schema = &get_table(job, TABLE_EDGES)->schema;
    for (const CsrView *view = job->graph.views; view < job->graph.views + MAX_CSR_VIEWS; view++)
        if (view->csr.offsets && (view->properties.has_edge_ids || shares_edge_column(job, view)))
            return false;
    return job->owns_dataset && schema->roles == (ROLE_BIT(ROLE_SOURCE) | ROLE_BIT(ROLE_TARGET));
}

/* The view shares its targets with the table, which saves 4 bytes an edge and a copy. */
static Csr sort_edge_table(Job *job, Direction direction)
{
    Table *table = get_writable_table(job, TABLE_EDGES);
    KeyColumn *sources = &table->keys[find_key_column(table, ROLE_SOURCE)];
    KeyColumn *targets = &table->keys[find_key_column(table, ROLE_TARGET)];
    if (direction == DIRECTION_IN)
        SWAP(sources, targets);
    RESERVE(sources->ids, table->row_count); /* a table without rows has no blocks yet */
    RESERVE(targets->ids, table->row_count);
    return group_into_csr(&sources->ids, &targets->ids, table->row_count, get_id_count(job, SPACE_NODES));
}

Csr *get_csr(Job *job, CsrProperties properties)
{
    CsrView *view = find_view(job, properties);
    if (view)
        return &view->csr;
    GraphViews *graph = get_graph_views(job);
    for (view = graph->views; view->csr.offsets; view++)
        if (view == graph->views + MAX_CSR_VIEWS - 1)
            raise_error(ERROR_INTERNAL, "an algorithm requested more than %d CSR views", MAX_CSR_VIEWS);
    view->properties = properties;
    view->has_input_weights = uses_input_weights(job, properties);
    Edges edges = get_edges(job);
    edges.ids = get_table(job, TABLE_EDGES)->edge_ids; /* a later job on this view may read them */
    bool is_edge_list =
        are_equal_properties(properties, OUTGOING_EDGES) || are_equal_properties(properties, INCOMING_EDGES);
    view->csr = is_edge_list && can_sort_edge_table(job) ? sort_edge_table(job, properties.direction)
                                                         : build_csr(edges, properties);
    return &view->csr;
}

static void drop_view(const Job *job, CsrView *view)
{
    if (shares_edge_column(job, view))
        view->csr.targets = nullptr;
    release_csr(&view->csr);
}

void drop_csr(Job *job, CsrProperties properties)
{
    CsrView *view = find_view(job, properties);
    if (view)
        drop_view(job, view);
}

void drop_all_csrs(Job *job)
{
    for (CsrView *view = job->graph.views; view < job->graph.views + MAX_CSR_VIEWS; view++)
        drop_view(job, view);
}
