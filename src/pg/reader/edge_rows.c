#include "pg/reader/edge_rows.h"

#include "common/descriptor.h"
#include "common/protocol.h"
#include "common/schema.h"
#include "pg/base/numbers.h"
#include "pg/keys/keys.h"
#include "pg/reader/batch.h"
#include "pg/reader/layout.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/timestamp.h"

static int describe_value(const Layout *layout, const Datum *values, const bool *nulls, int f)
{
    const Field *fields = layout->fields;
    return errmsg("column \"%s\" is %s for the edge from %s to %s", NameStr(fields[f].name),
                  nulls[f] ? "NULL" : format_datum(values[f], fields[f].type),
                  format_datum(values[0], fields[0].type), format_datum(values[1], fields[1].type));
}

static int64 read_edge_id(const Layout *layout, const Datum *values, const bool *nulls)
{
    int f = layout->id_field;
    Oid type = layout->fields[f].type;
    if (nulls[f])
        return PG_INT64_MIN;
    int64 id = PG_INT64_MIN;
    if (type == INT8OID) {
        id = DatumGetInt64(values[f]);
    } else if (type != NUMERICOID || !try_convert_numeric_to_int64(PG_DETOAST_DATUM_PACKED(values[f]), &id)) {
        double number = convert_datum_to_double(values[f], type);
        id = number == rint(number) && fabs(number) < 0x1p53 ? (int64)number : PG_INT64_MIN;
    }
    if (id == PG_INT64_MIN)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), describe_value(layout, values, nulls, f),
                errdetail("An edge id must be an integer with a magnitude below 2^%d.",
                          type == FLOAT4OID || type == FLOAT8OID ? 53 : 63),
                errhint("If it is not an edge id, pass a query that omits it."));
    return id;
}

static Timestamp read_time(const Layout *layout, const Datum *values, const bool *nulls)
{
    int f = layout->time_field;
    Timestamp time = nulls[f] ? DT_NOBEGIN
                              : DatumGetTimestamp(layout->fields[f].type == DATEOID
                                                      ? DirectFunctionCall1(date_timestamp, values[f])
                                                      : values[f]);
    if (TIMESTAMP_NOT_FINITE(time))
        ereport(ERROR, errcode(nulls[f] ? ERRCODE_NULL_VALUE_NOT_ALLOWED : ERRCODE_INVALID_PARAMETER_VALUE),
                describe_value(layout, values, nulls, f), errdetail("A time must be finite."),
                errhint("Pass a query that omits such rows: WHERE isfinite(%s)",
                        quote_identifier(NameStr(layout->fields[f].name))));
    return time;
}

/* `nulls` is NULL for the self-loop that represents an isolated node, which has no id or time. */
static void append_edge(Writer *writer, const Datum *values, const bool *nulls, int from, int to,
                        double weight)
{
    const Layout *layout = writer->layout;
    Batch *batch = &writer->batch;
    append_key(batch, 0, values[from], &layout->fields[from]);
    append_key(batch, 1, values[to], &layout->fields[to]);
    if (batch->key_count > GROUP_FIELD)
        append_key(batch, GROUP_FIELD, values[GROUP_FIELD], &layout->fields[GROUP_FIELD]);
    int value_count = 0;
    if (writer->has_edge_weights)
        get_next_row_values(batch)[value_count++] = weight;
    if (layout->id_field != NO_FIELD)
        ((int64 *)get_next_row_values(batch))[value_count++] =
            nulls ? read_edge_id(layout, values, nulls) : 0;
    if (layout->time_field != NO_FIELD)
        ((int64 *)get_next_row_values(batch))[value_count] = nulls ? read_time(layout, values, nulls) : 0;
    commit_rows(batch, 1);
}

static void append_isolated_node(Writer *writer, const Datum *values, int endpoint)
{
    if (writer->has_isolated_node_table)
        write_key_row(writer, TABLE_ISOLATED_NODES, values, endpoint);
    else
        append_edge(writer, values, nullptr, endpoint, endpoint, 0);
}

static double read_number_or_nan(const Layout *layout, const Datum *values, const bool *nulls, int f)
{
    return nulls[f] ? get_float8_nan() : convert_datum_to_double(values[f], layout->fields[f].type);
}

static double read_weight(const Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    double weight = read_number_or_nan(layout, values, nulls, layout->weight_field);
    SharedInputState *input_state = &writer->channel->control->input_state;
    if (isinf(weight))
        input_state->has_infinite_weight = true;
    if (weight < 0 && (layout->is_weight_unused || writer->algorithm->allows_negative_lengths)) {
        input_state->has_negative_weight = true;
        return weight;
    }
    if (layout->is_weight_unused && isnan(weight)) {
        input_state->has_invalid_weight = true;
        return 0;
    }
    /* An infinite length is valid, but an infinite weight cannot be normalized. */
    bool must_be_finite = isinf(weight) && !layout->is_weight_unused &&
                          find_table_column(algorithms[layout->algorithm_id], TABLE_EDGES, ROLE_WEIGHT);
    if (!(weight >= 0) || must_be_finite)
        ereport(ERROR,
                errcode(nulls[layout->weight_field] ? ERRCODE_NULL_VALUE_NOT_ALLOWED
                                                    : ERRCODE_INVALID_PARAMETER_VALUE),
                describe_value(layout, values, nulls, layout->weight_field),
                errdetail("A weight must be a %snumber%s.", must_be_finite ? "finite " : "",
                          writer->algorithm->allows_negative_lengths ? "" : " that is not negative"));
    return weight;
}

/* The signs of the costs determine which directions exist. Without a weight column they are the weights. */
static void append_bidirectional_edge(Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    bool has_edge = false;
    for (int from = 0; from < 2; from++) {
        int f = from == 0 ? layout->cost_field : layout->reverse_cost_field;
        double cost = read_number_or_nan(layout, values, nulls, f);
        if (isnan(cost))
            ereport(ERROR,
                    errcode(nulls[f] ? ERRCODE_NULL_VALUE_NOT_ALLOWED : ERRCODE_INVALID_PARAMETER_VALUE),
                    describe_value(layout, values, nulls, f),
                    errdetail("The sign of the cost determines whether the edge exists in this direction."),
                    errhint("A negative cost means that the edge does not exist. Pass a query that selects: "
                            "coalesce(nullif(%s::float8, 'NaN'), -1) AS %s",
                            quote_identifier(NameStr(layout->fields[f].name)),
                            from == 0 ? "cost" : "reverse_cost"));
        if (cost >= 0)
            append_edge(writer, values, nulls, from, 1 - from,
                        layout->weight_field == NO_FIELD ? cost : read_weight(writer, values, nulls));
        has_edge |= cost >= 0;
    }
    for (int endpoint = 0; endpoint < 2 && !has_edge; endpoint++)
        append_isolated_node(writer, values, endpoint);
}

void append_edge_row(Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    if (writer->batch.key_count > GROUP_FIELD && nulls[GROUP_FIELD]) {
        writer->null_row_count++;
        return;
    }
    if (nulls[0] || nulls[1]) {
        if (nulls[0] != nulls[1])
            append_isolated_node(writer, values, nulls[0]);
        return;
    }
    if (layout->reverse_cost_field != NO_FIELD) {
        append_bidirectional_edge(writer, values, nulls);
        return;
    }
    if (layout->cost_field != NO_FIELD && read_number_or_nan(layout, values, nulls, layout->cost_field) < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                describe_value(layout, values, nulls, layout->cost_field),
                errdetail("Without a reverse_cost column, a negative cost could be a missing edge or a "
                          "negative weight."),
                errhint("%s", writer->cost_hint));
    append_edge(writer, values, nulls, 0, 1,
                layout->weight_field == NO_FIELD ? 0 : read_weight(writer, values, nulls));
}
