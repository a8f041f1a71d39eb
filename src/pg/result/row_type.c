#include "pg/result/row_type.h"

#include "funcapi.h"

TupleDesc build_row_descriptor(const FuncExpr *function)
{
    Oid type;
    TupleDesc tuple_descriptor;
    if (get_expr_result_type((Node *)function, &type, &tuple_descriptor) != TYPEFUNC_SCALAR)
        return get_expr_result_tupdesc((Node *)function, false);
    tuple_descriptor = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(tuple_descriptor, 1, get_func_result_name(function->funcid), type, -1, 0);
    TupleDescInitEntryCollation(tuple_descriptor, 1, function->funccollid);
    return tuple_descriptor;
}
