# Options: CUDA=no, NVCC=path, NVCC_CCBIN=g++-15, CUDA_ARCHS="80 90", STATIC_RUNTIME=1, WERROR=1, V=1,
# and for tests FAULTS=1 and SANITIZE=1.
# To build out of tree: make -C DIR -f path/to/Makefile
ROOT := $(patsubst %/,%,$(dir $(abspath $(firstword $(MAKEFILE_LIST)))))
PG_CONFIG ?= pg_config
export PG_CONFIG

# These set themselves up, so they must work before PostgreSQL is installed.
TASKS := demo test bench dist deb
ifneq ($(filter $(TASKS),$(MAKECMDGOALS)),)

.PHONY: $(TASKS)
demo:
	@$(ROOT)/scripts/demo
test:
	@$(ROOT)/test/tools/run-tests $(TESTS)
bench:
	@$(ROOT)/test/bench/run $(BENCH)
dist deb:
	@$(ROOT)/packaging/$@

else

sources = $(patsubst $(ROOT)/%,%,$(wildcard $(addprefix $(ROOT)/,$(1))))
find_sources = $(sort $(shell cd $(ROOT) && find $(1) -name '$(2)'))
COMMON_SOURCES := $(call find_sources,src/common,*.c)

# Each file of src/common/algorithms describes one algorithm, and nothing else lists them.
ALGORITHMS := $(basename $(notdir $(filter src/common/algorithms/%,$(COMMON_SOURCES))))
ALGORITHM_LIST := "-DFOR_EACH_ALGORITHM(X)=$(patsubst %,X(%),$(ALGORITHMS))"
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
SWITCHES := $(if $(FAULTS),-DGPUGRAPH_FAULTS)

# $(call print_step,LABEL) starts a recipe line: it prints one short line, or with V=1 the command.
print_step = $(if $(V),,@echo '  $(1) $(patsubst $(ROOT)/%,%,$(or $(2),$<))';)

# $(call get_c23_flag,COMPILER). GCC 13 knows the standard by its draft name.
get_major_version = $(firstword $(subst ., ,$(shell $(1) -dumpversion)))
get_c23_flag = $(call select_c23_flag,$(1),$(call get_major_version,$(1)))
select_c23_flag = $(if $(shell [ "$(2)" -ge 13 ] && echo yes),-std=$(if $(filter 13,$(2)),gnu2x,gnu23),\
	$(if $(filter clean uninstall,$(MAKECMDGOALS)),,\
	$(error gpugraph is written in C23 and needs GCC 13 or later, but $(1) is version $(2): set CC to a newer one)))

VPATH := $(if $(filter $(ROOT),$(CURDIR)),,$(ROOT))
EXTENSION = gpugraph
MODULE_big = gpugraph
DATA = $(call sources,sql/gpugraph--*.sql)
OBJS = $(patsubst %.c,build/%.o,$(COMMON_SOURCES) $(call find_sources,src/pg,*.c))
REGRESS = $(sort $(basename $(notdir $(filter-out $(DATA),$(call sources,sql/*.sql)))))
REGRESS_OPTS = --load-extension=gpugraph
PG_CPPFLAGS = -I$(ROOT)/src -isystem $(includedir_server) $(SWITCHES) $(ALGORITHM_LIST)
PG_CFLAGS = $(WARNINGS) -Wno-unused-parameter -Wno-declaration-after-statement
SHLIB_LINK = -Wl,--version-script=$(ROOT)/src/pg/exports.map
EXTRA_CLEAN = build
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing: run scripts/install-packages, or set PG_CONFIG)
endif
include $(PGXS)

# conda-forge's server names its own compiler, and flags and an old glibc header that go with it.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = gcc
override CFLAGS := -O2 -g -fPIC -fno-strict-aliasing -fwrapv -fexcess-precision=standard $(PG_CFLAGS) -idirafter build
$(OBJS): build/xlocale.h
build/xlocale.h: | build/options
	echo '#include <locale.h>' >$@
endif

C_STANDARD := $(strip $(call get_c23_flag,$(CC)))

build/src/%.o: $(ROOT)/src/%.c build/options
	@mkdir -p $(@D)
	$(call print_step,CC) $(CC) $(C_STANDARD) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

# $(call update_file,TEXT) rewrites the target only when TEXT changes, so that its dependents are rebuilt only then.
update_file = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@

build/options: FORCE
	$(call update_file,$(PGXS) $(CC) $(WARNINGS) $(SWITCHES) $(ALGORITHMS))

# The library and the engine work together only if this hash is equal. It leaves out what they do not share:
# the PostgreSQL version, the compilers and the GPU architectures.
HASHED_SOURCES := $(foreach suffix,c h cu cuh,$(call find_sources,src kernels,*.$(suffix)))
BUILD_ID := $(shell cd $(ROOT) && { echo '$(SWITCHES)'; sha256sum $(HASHED_SOURCES); } | sha256sum | cut -c1-24)
SQL_VERSION := $(shell sed -n "s/^default_version *= *'\(.*\)'/\1/p" $(ROOT)/gpugraph.control)
ifeq ($(and $(BUILD_ID),$(SQL_VERSION)),)
$(error could not compute the build identifier: sha256sum and default_version in gpugraph.control are required)
endif
BUILD_ID_FLAGS := -DBUILD_ID=\"$(BUILD_ID)\" -DSQL_VERSION=\"$(SQL_VERSION)\"

build/src/common/build_id.o: override CPPFLAGS += $(BUILD_ID_FLAGS)
build/src/common/build_id.o: build/build_id
build/build_id: FORCE
	$(call update_file,$(BUILD_ID) $(SQL_VERSION))

build/generate_sql: $(ROOT)/scripts/generate_sql.c $(filter build/src/common/%,$(OBJS))
	$(call print_step,CC) $(CC) $(C_STANDARD) $(WARNINGS) -I$(ROOT)/src $(ALGORITHM_LIST) $^ -o $@

# Rewrites what follows the marker line of the newest script.
SQL_SCRIPT := $(wildcard $(ROOT)/sql/gpugraph--*--$(SQL_VERSION).sql)
.PHONY: sql
sql: build/generate_sql
	{ sed '/^-- Generated/q' $(SQL_SCRIPT) && build/generate_sql; } >build/script.sql
	cp build/script.sql $(SQL_SCRIPT)

include $(ROOT)/src/engine/engine.mk

endif
