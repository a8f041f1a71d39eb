# The engine: plain C and CUDA, with none of PostgreSQL's flags. Included by the Makefile.
# Builds for several PostgreSQL versions can share one ENGINE_BUILD directory.
ENGINE_BUILD ?= build/engine
ENGINE := $(ENGINE_BUILD)/gpugraph-engine
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),yes,no)

# A kernel file is compiled for both back ends, unless its name ends in _host.c.
KERNEL_SOURCES := $(call find_sources,$(addprefix kernels/,primitives dataset graph fit),*.c)
PORTABLE_SOURCES := $(filter-out %_host.c,$(KERNEL_SOURCES))
CPU_SOURCES := $(KERNEL_SOURCES) $(COMMON_SOURCES) \
	$(filter-out %/cuda_stub.c,$(call find_sources,kernels/runtime kernels/backend/cpu,*.c))
HOST_SOURCES := $(CPU_SOURCES) $(call find_sources,src/engine,*.c)

INCLUDES := -I$(ROOT)/kernels -I$(ROOT)/src -D_GNU_SOURCE $(SWITCHES) $(ALGORITHM_LIST)
ENGINE_CFLAGS := $(C_STANDARD) -O3 -g -fopenmp -fno-strict-aliasing -fno-math-errno \
	$(if $(filter x86_64,$(shell uname -m)),-mpopcnt) $(WARNINGS) $(INCLUDES) \
	$(if $(SANITIZE),-O1 -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
# STATIC_RUNTIME links the compiler's own libraries in, for machines that have only an older GCC's.
link_runtime = $(if $(STATIC_RUNTIME),-l:lib$(1).a,-l$(1))
ENGINE_LIBS := -llapacke -lopenblas -lm $(call link_runtime,gomp) -pthread $(if $(STATIC_RUNTIME),-static-libgcc)

ifeq ($(CUDA),yes)
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_LIB := $(patsubst %/,%,$(dir $(firstword $(wildcard $(addsuffix /libcudart_static.a,\
	$(CUDA_ROOT)/lib64 $(CUDA_ROOT)/lib $(CUDA_ROOT)/lib/*-linux-gnu)))))
# Code for x.0 runs on every x.y, so one target per major version covers all GPUs from 7.5 up.
CUDA_ARCHS ?= $(shell $(NVCC) --list-gpu-code | grep -oE '_(75|[89]0|[1-9][0-9]0)$$' | tr -d _ | sort -n)
# nvcc rejects a host compiler that is newer than itself.
ifndef NVCC_CCBIN
NVCC_CCBIN := $(shell for compiler in g++ g++-15 g++-14 g++-13 g++-12; do \
	$(NVCC) -ccbin $$compiler -E -x cu /dev/null >/dev/null 2>&1 && echo $$compiler && break; done)
endif
ifeq ($(NVCC_CCBIN),)
$(error $(NVCC) accepts no g++ on the PATH: set NVCC_CCBIN to one that it supports, or build with CUDA=no)
endif
NVCC_FLAGS := -ccbin $(NVCC_CCBIN) -std=c++20 -O3 -lineinfo $(INCLUDES) -Xcompiler -Wall,-Wextra,-fno-strict-aliasing \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
GPU_OBJS := $(patsubst %,$(ENGINE_BUILD)/gpu/%.o,$(PORTABLE_SOURCES) $(call find_sources,kernels,*.cu))
ENGINE_LIBS += -L$(CUDA_LIB) -Wl,-rpath,$(CUDA_LIB) -lcudart_static $(call link_runtime,stdc++) -ldl -lrt
else
HOST_SOURCES += kernels/backend/cpu/cuda_stub.c
endif
ENGINE_OBJS := $(patsubst %.c,$(ENGINE_BUILD)/host/%.o,$(HOST_SOURCES)) $(GPU_OBJS)

all: $(ENGINE)

link_engine_program = $(call print_step,LINK,$(@F)) $(CC) $(filter-out -fopenmp,$(ENGINE_CFLAGS)) $^ $(ENGINE_LIBS) -o $@

$(ENGINE): $(ENGINE_OBJS)
	$(link_engine_program)
	@$(if $(GPU_OBJS),,echo "gpugraph: built without CUDA; everything will run on the CPU")

$(ENGINE_BUILD)/host/%.o: $(ROOT)/%.c $(ENGINE_BUILD)/options
	@mkdir -p $(@D)
	$(call print_step,CC) $(CC) $(ENGINE_CFLAGS) -MMD -MP -c $< -o $@

$(ENGINE_BUILD)/gpu/%.o: $(ROOT)/% $(ENGINE_BUILD)/options
	@mkdir -p $(@D)
	$(call print_step,NVCC) $(NVCC) $(NVCC_FLAGS) -MMD -MP -x cu -c $< -o $@

# Changed options rebuild every object, so that a normal build never contains a test build's hooks.
$(ENGINE_BUILD)/options: FORCE
	$(call update_file,$(CC) $(ENGINE_CFLAGS) $(NVCC_FLAGS) $(ENGINE_LIBS))

$(ENGINE_BUILD)/host/src/common/build_id.o: private ENGINE_CFLAGS += $(BUILD_ID_FLAGS)
$(ENGINE_BUILD)/host/src/common/build_id.o: $(ENGINE_BUILD)/build_id
$(ENGINE_BUILD)/build_id: FORCE
	$(call update_file,$(BUILD_ID) $(SQL_VERSION))

install: install-engine
install-engine: $(ENGINE) installdirs
	$(INSTALL_PROGRAM) $(ENGINE) '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-engine
uninstall-engine:
	rm -f '$(DESTDIR)$(pkglibdir)/$(notdir $(ENGINE))'

# The tests of the primitives follow the same naming rule as the kernels, and link with the engine's objects.
PRIMITIVE_TEST_SOURCES := $(call sources,test/primitives/*.c)
PRIMITIVE_TEST_OBJS := $(patsubst %.c,$(ENGINE_BUILD)/host/%.o,$(PRIMITIVE_TEST_SOURCES)) \
	$(if $(GPU_OBJS),$(patsubst %,$(ENGINE_BUILD)/gpu/%.o,$(filter-out %_host.c,$(PRIMITIVE_TEST_SOURCES))))
primitive-tests: $(ENGINE_BUILD)/primitive-tests
$(ENGINE_BUILD)/primitive-tests: $(PRIMITIVE_TEST_OBJS) $(filter-out $(ENGINE_BUILD)/host/src/engine/%,$(ENGINE_OBJS))
	$(link_engine_program)

FUZZ_BUILD := build/fuzz
FUZZ_SOURCES := $(call sources,test/fuzz/*.c) src/engine/parse.c $(filter-out %/build_id.c,$(CPU_SOURCES))
FUZZ_OBJS := $(patsubst %.c,$(FUZZ_BUILD)/%.o,$(FUZZ_SOURCES))
FUZZ_CC ?= clang-22
FUZZ_CFLAGS := -std=gnu23 -O0 -gline-tables-only -fopenmp -fno-strict-aliasing -fsanitize=fuzzer,address,undefined \
	-fno-sanitize=pointer-overflow -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp $(INCLUDES)
FUZZ_RUNS ?= 10000
FUZZ_SEED ?= 1

$(FUZZ_BUILD)/%.o: $(ROOT)/%.c $(FUZZ_BUILD)/options
	@mkdir -p $(@D)
	$(call print_step,CC) $(FUZZ_CC) $(FUZZ_CFLAGS) -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/options: FORCE
	$(call update_file,$(FUZZ_CC) $(FUZZ_CFLAGS))

$(FUZZ_BUILD)/protocol: $(FUZZ_OBJS)
	$(call print_step,LINK,$@) $(FUZZ_CC) $(FUZZ_CFLAGS) $^ -llapacke -lopenblas -lm -o $@

# Every input runs on one thread, so that a failure is reproducible.
fuzz: $(FUZZ_BUILD)/protocol
	OMP_MAX_ACTIVE_LEVELS=0 OPENBLAS_NUM_THREADS=1 $< -seed=$(FUZZ_SEED) -runs=$(FUZZ_RUNS) -max_len=2048 \
		-len_control=0 -use_cmp=0 -timeout=20 -artifact_prefix=$(FUZZ_BUILD)/ -verbosity=0 -print_funcs=0

.PHONY: FORCE install-engine uninstall-engine primitive-tests fuzz
-include $(patsubst %.o,%.d,$(OBJS) $(ENGINE_OBJS) $(PRIMITIVE_TEST_OBJS) $(FUZZ_OBJS))
