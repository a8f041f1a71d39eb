/* Linear algebra on cuSPARSE and cuSOLVER. Both are slow to load, so they are loaded on demand. */
#include "backend/algebra.h"
#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/gpu.h"
#include "common/error_code.h"
#include "common/libraries.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <cusolverDn.h>
#include <cusparse.h>
#include <dlfcn.h>

#define MIN_LIBRARY_BYTES ((size_t)64 << 20)

#define STRINGIFY(token) #token
#define LIBRARY_FILE_NAME(name, major) "lib" name ".so." STRINGIFY(major)

static void *sparse_library, *solver_library;
static cusparseHandle_t sparse_handle;
static cusolverDnHandle_t solver_handle;

static void *find_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        raise_error(ERROR_GPU_UNAVAILABLE, "%s", dlerror());
    return function;
}

/* Both libraries use these status codes. */
enum LibraryStatus {
    STATUS_SUCCESS = 0,
    STATUS_NOT_INITIALIZED = 1,
    STATUS_ALLOCATION_FAILED = 2,
    STATUS_INTERNAL_ERROR = 7
};
static_assert(CUSPARSE_STATUS_NOT_INITIALIZED == 1 && CUSOLVER_STATUS_NOT_INITIALIZED == 1);
static_assert(CUSPARSE_STATUS_ALLOC_FAILED == 2 && CUSOLVER_STATUS_ALLOC_FAILED == 2);
static_assert(CUSPARSE_STATUS_INTERNAL_ERROR == 7 && CUSOLVER_STATUS_INTERNAL_ERROR == 7);

static bool is_gpu_memory_low(void)
{
    size_t free_bytes, total_bytes;
    check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes < MIN_LIBRARY_BYTES;
}

/* A library that cannot load a kernel for lack of memory reports some other error. */
static void check_library(int status, const char *name)
{
    if (status == STATUS_SUCCESS)
        return;
    if (status == STATUS_ALLOCATION_FAILED || is_gpu_memory_low())
        check_cuda(cudaErrorMemoryAllocation);
    raise_error(ERROR_GPU_FAULT, "%s failed with status %d", name, status);
}

/*
 * On a working context, these two errors mean that the library's own allocations failed. The free memory is
 * not consulted, since another process may have released some meanwhile.
 */
template <class Handle, class Status>
static Handle create_handle(Status (*create)(Handle *), const char *name)
{
    Handle handle = nullptr;
    int status = create(&handle);
    check_library(status == STATUS_NOT_INITIALIZED || status == STATUS_INTERNAL_ERROR
                      ? (int)STATUS_ALLOCATION_FAILED
                      : status,
                  name);
    return handle;
}

#define FIND_FUNCTION(library, function) ((decltype(&function))find_function(library, #function))
#define CALL_LIBRARY(library, function, ...)                                                                 \
    check_library(FIND_FUNCTION(library, function)(__VA_ARGS__), #function)

static void *load_library(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        raise_error(ERROR_GPU_UNAVAILABLE, "%s", dlerror());
    return library;
}

void load_gpu_libraries(LibrarySet libraries)
{
    if (libraries & LIBRARY_SPARSE && !sparse_handle) {
        sparse_library = load_library(LIBRARY_FILE_NAME("cusparse", CUSPARSE_VER_MAJOR));
        sparse_handle = create_handle(FIND_FUNCTION(sparse_library, cusparseCreate), "cusparseCreate");
    }
    if (libraries & LIBRARY_QR && !solver_handle) {
        solver_library = load_library(LIBRARY_FILE_NAME("cusolver", CUSOLVER_VER_MAJOR));
        solver_handle = create_handle(FIND_FUNCTION(solver_library, cusolverDnCreate), "cusolverDnCreate");
    }
}

DEVICE_INLINE void convert_offset(size_t row, const uint64_t *offsets, int32_t *offsets_int32)
{
    offsets_int32[row] = (int32_t)offsets[row];
}

void multiply_sparse_vector(Csr *matrix, const double *x, double *y)
{
    if (matrix->entry_count > INT32_MAX)
        request_cpu_fallback("CPU fallback: the matrix has more than 2147483647 entries");
    if (matrix->entry_count == 0) {
        fill_memory(y, 0, matrix->row_count * sizeof(double));
        return;
    }
    if (!matrix->offsets_int32) {
        matrix->offsets_int32 = NEW(int32_t, (size_t)matrix->row_count + 1);
        LAUNCH(convert_offset, (size_t)matrix->row_count + 1, matrix->offsets, matrix->offsets_int32);
    }
    cusparseSpMatDescr_t matrix_descriptor;
    cusparseDnVecDescr_t x_descriptor, y_descriptor;
    CALL_LIBRARY(sparse_library, cusparseCreateCsr, &matrix_descriptor, matrix->row_count,
                 matrix->column_count, (int64_t)matrix->entry_count, matrix->offsets_int32, matrix->targets,
                 matrix->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                 CUDA_R_64F);
    CALL_LIBRARY(sparse_library, cusparseCreateDnVec, &x_descriptor, matrix->column_count, (void *)x,
                 CUDA_R_64F);
    CALL_LIBRARY(sparse_library, cusparseCreateDnVec, &y_descriptor, matrix->row_count, y, CUDA_R_64F);
    const double one = 1, zero = 0;
    size_t bytes;
    CALL_LIBRARY(sparse_library, cusparseSpMV_bufferSize, sparse_handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                 &one, matrix_descriptor, x_descriptor, &zero, y_descriptor, CUDA_R_64F,
                 CUSPARSE_SPMV_ALG_DEFAULT, &bytes);
    char *scratch = NEW(char, bytes);
    CALL_LIBRARY(sparse_library, cusparseSpMV, sparse_handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                 matrix_descriptor, x_descriptor, &zero, y_descriptor, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT,
                 scratch);
    RELEASE(scratch);
    CALL_LIBRARY(sparse_library, cusparseDestroySpMat, matrix_descriptor);
    CALL_LIBRARY(sparse_library, cusparseDestroyDnVec, x_descriptor);
    CALL_LIBRARY(sparse_library, cusparseDestroyDnVec, y_descriptor);
}

/* The existing R factors above the new rows, column-major, each column divided by a power of two. */
struct StackedMatrix {
    size_t width, height, old_row_count;
    size_t old_stride; /* from one of the fold's parts to the next */
    const double *old_values, *new_values, *origin;
    const uint32_t *row_ids; /* of the new rows, or nullptr for all */
    uint64_t *max_magnitudes;
    double *values;
};

DEVICE_INLINE double get_stacked_value(StackedMatrix matrix, size_t row, size_t column)
{
    if (row < matrix.old_row_count)
        return matrix
            .old_values[row / matrix.width * matrix.old_stride + row % matrix.width * matrix.width + column];
    row -= matrix.old_row_count;
    const double *values = matrix.new_values + (matrix.row_ids ? matrix.row_ids[row] : row) * matrix.width;
    return get_weighted_value(values, matrix.origin ? get_row_root_weight(values) : 1, matrix.origin, column);
}

DEVICE_INLINE int get_column_exponent(StackedMatrix matrix, size_t column)
{
    return matrix.max_magnitudes[column] ? ilogb(bits_to_double(matrix.max_magnitudes[column])) : 0;
}

DEVICE_INLINE void update_max_magnitude(size_t i, StackedMatrix matrix)
{
    uint64_t magnitude = double_to_bits(fabs(get_stacked_value(matrix, i / matrix.width, i % matrix.width)));
    if (magnitude >> 52 > load_relaxed(&matrix.max_magnitudes[i % matrix.width]) >> 52)
        atomic_max(&matrix.max_magnitudes[i % matrix.width], magnitude);
}

/* Tiles of 32 rows: writes are coalesced, and a tile's reads stay in cache from one column to the next. */
DEVICE_INLINE void store_scaled_value(size_t i, StackedMatrix matrix)
{
    size_t row = i / 32 / matrix.width * 32 + i % 32, column = i / 32 % matrix.width;
    if (row < matrix.height)
        matrix.values[column * matrix.height + row] =
            ldexp(get_stacked_value(matrix, row, column), -get_column_exponent(matrix, column));
}

DEVICE_INLINE void extract_r_factor(size_t i, StackedMatrix matrix, double *r_factor)
{
    size_t row = i / matrix.width, column = i % matrix.width;
    bool is_upper = row <= column && row < matrix.height;
    r_factor[i] =
        is_upper ? ldexp(matrix.values[column * matrix.height + row], get_column_exponent(matrix, column))
                 : 0;
}

size_t get_qr_batch_rows(uint32_t width)
{
    return select_threshold(MAX(((size_t)256 << 20) / sizeof(double) / width, 2 * (size_t)width), 1);
}

/* Writes the R factor of `matrix`, whose `max_magnitudes` and `values` this allocates. */
static void factor_stacked_matrix(StackedMatrix matrix, double *r_factor)
{
    size_t width = matrix.width, height = matrix.height;
    if (height == 0) {
        fill_memory(r_factor, 0, width * width * sizeof(double));
        return;
    }
    matrix.max_magnitudes = NEW_ZEROED(uint64_t, width);
    matrix.values = NEW(double, (height * width));
    LAUNCH(update_max_magnitude, height * width, matrix);
    LAUNCH(store_scaled_value, (height + 31) / 32 * 32 * width, matrix);

    int work_size;
    CALL_LIBRARY(solver_library, cusolverDnDgeqrf_bufferSize, solver_handle, (int)height, (int)width,
                 matrix.values, (int)height, &work_size);
    /* cuSOLVER reads some of these before it has written them. */
    double *work = NEW_ZEROED(double, (size_t)work_size), *reflectors = NEW_ZEROED(double, width);
    int *info = NEW(int, 1);
    CALL_LIBRARY(solver_library, cusolverDnDgeqrf, solver_handle, (int)height, (int)width, matrix.values,
                 (int)height, reflectors, work, work_size, info);
    LAUNCH(extract_r_factor, width * width, matrix, r_factor);
    RELEASE(matrix.max_magnitudes, matrix.values, work, reflectors, info);
}

DEVICE_INLINE bool accept_fold_row(size_t row, uint32_t *row_id, const uint8_t *fold_ids, uint32_t fold)
{
    *row_id = (uint32_t)row;
    return fold_ids[row] == fold;
}

void update_fold_qr(QrFactor *factor, const double *rows, size_t row_count, const uint8_t *fold_ids,
                    uint32_t fold_count)
{
    load_gpu_libraries(LIBRARY_QR); /* a sparse fit does not request it in advance */
    size_t width = factor->width, factor_length = width * width,
           old_row_count = factor->part_count / fold_count * width;
    double *r_factors = NEW(double, (fold_count * factor_length));
    uint32_t *row_ids = fold_ids ? NEW(uint32_t, row_count) : nullptr;
    for (uint32_t fold = 0; fold < fold_count; fold++) {
        size_t new_row_count =
            fold_ids ? FILTER(accept_fold_row, row_count, row_ids, fold_ids, fold) : row_count;
        StackedMatrix matrix = {width,
                                old_row_count + new_row_count,
                                old_row_count,
                                fold_count * factor_length,
                                old_row_count ? factor->r_factors + fold * factor_length : nullptr,
                                rows,
                                factor->origin,
                                row_ids,
                                nullptr,
                                nullptr};
        factor_stacked_matrix(matrix, r_factors + fold * factor_length);
    }
    RELEASE(row_ids, factor->r_factors);
    factor->r_factors = r_factors;
    factor->part_count = fold_count;
}

void merge_fold_qr(QrFactor *factor, uint32_t fold_count)
{
    if (factor->part_count > fold_count)
        update_fold_qr(factor, nullptr, 0, nullptr, fold_count);
}
