# `make` builds build/gputune and libgputune. `make run`, `make test` and `make lint` are described in the README.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
PYTHON ?= python3
PREFIX ?= /usr/local

ifneq ($(filter-out clean uninstall,$(or $(MAKECMDGOALS),all)),)
include .deps/config.mk
endif

INCLUDES := -std=c11 -D_GNU_SOURCE -Isrc -isystem $(DEPS_INCLUDE) -isystem $(CUDA_INCLUDE)
COMPILE = $(CC) $(INCLUDES) $(WARNINGS) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(if $(SANITIZE),-DSANITIZED) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS)
LIBS := $(DEPS_LIBS) -lm -ldl -pthread

SOURCES := $(sort $(shell find src -name '*.c'))
EMBEDDED := $(sort $(wildcard tune_spaces/* ptx_templates/*) \
                   $(shell find src -type f ! -name '*.[ch]' ! -name '.*' ! -name '*.pyc' ! -path 'src/api/*' ! -path 'src/python/*')) \
            src/core/scalars.h src/worker/gpu/kernels.h src/python/gputune/_reference.py
objects_of = $(patsubst %.c,$(BUILD)/%.o,$1)
LINKED_APART := src/cli/main.c src/api/no_stdin.c src/inject/library/% src/inject/run/% src/python/%
INTERNAL_OBJECTS := $(call objects_of,$(filter-out $(LINKED_APART),$(SOURCES))) $(BUILD)/embedded.o
SONAME := libgputune.so.1
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: all python wheel run test test-programs test-tools lint format fuzz install uninstall dist deb clean
.DELETE_ON_ERROR:
.SECONDARY:

PROGRAM := $(BUILD)/gputune $(BUILD)/libgputune-inject.so $(BUILD)/libgputune-run.so
all: $(PROGRAM) $(BUILD)/libgputune.so $(BUILD)/libgputune.a

.deps/config.mk: .tools/fetch-deps
	@mkdir -p .deps
	@CC='$(CC)' .tools/fetch-deps > $@

$(BUILD)/%.o: %.c .deps/config.mk Makefile
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/embedded.c: $(EMBEDDED) .tools/embed
	@mkdir -p $(@D)
	@.tools/embed $(EMBEDDED) > $@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	@$(COMPILE) -c $< -o $@

# The binary looks for NVRTC beside the headers it was built with, after the usual places.
$(BUILD)/src/cuda/locate.o: CPPFLAGS += -DBUILD_TOOLKIT='"$(abspath $(CUDA_INCLUDE)/..)"'

$(BUILD)/internal.a: $(INTERNAL_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/gputune: $(BUILD)/src/cli/main.o $(BUILD)/internal.a
	@echo "  LD $@"
	@$(LINK) $^ $(LIBS) -o $@

# One object with all that its prerequisites reach, SQLite and the like too, in which only the pattern $1 is global.
ARCHIVES := $(filter %.a,$(DEPS_LIBS))
SYSTEM_LIBS := $(filter-out %.a,$(LIBS))
define link_object
	@echo "  LD $@"
	@$(CC) -r -nostdlib $^ $(ARCHIVES) -o $@
	@objcopy --wildcard --keep-global-symbol='$1' $@
endef

$(BUILD)/libgputune.o: $(call objects_of,src/api/gputune.c src/api/no_stdin.c) $(BUILD)/internal.a
	$(call link_object,gputune_*)

$(BUILD)/libgputune.a: $(BUILD)/libgputune.o
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/libgputune.so: $(BUILD)/libgputune.o
	@$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete $^ $(SYSTEM_LIBS) -o $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# The package as the wheel has it, with the command inside.
PACKAGE := $(BUILD)/python/gputune
PYTHON_INCLUDE = -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
$(BUILD)/src/python/%.o: CPPFLAGS += $(PYTHON_INCLUDE)

$(BUILD)/native.o: $(call objects_of,$(wildcard src/python/*.c) src/api/no_stdin.c) $(BUILD)/internal.a
	$(call link_object,PyInit_*)

$(BUILD)/_native.abi3.so: $(BUILD)/native.o
	@$(LINK) -shared $^ $(SYSTEM_LIBS) -o $@

$(PACKAGE)/py.typed: $(PROGRAM) $(BUILD)/_native.abi3.so $(wildcard src/python/gputune/*.py*)
	@.tools/package python $(BUILD)

python: $(PACKAGE)/py.typed

wheel:
	@$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir $(BUILD) .
	@ls $(BUILD)/gputune-*.whl

# These are loaded into users' programs, so they are never built with a sanitizer, and export only their entry points.
IN_PROGRAMS := $(addprefix src/source/,elf.c module_image.c) $(addprefix src/base/,error.c file.c key.c memory.c buf.c text.c)
$(BUILD)/libgputune-inject.so: $(wildcard src/inject/library/*.c) $(addprefix src/cuda/,cupti.c demangle.c inspector.c library.c) \
                               $(addprefix src/source/,cubin.c signature.c) src/base/clock.c
$(BUILD)/libgputune-run.so: $(wildcard src/inject/run/*.c) src/inject/replacement.c src/cuda/relay.c src/rewrite/conditions.c \
                            src/base/wire.c
$(BUILD)/libgputune-inject.so $(BUILD)/libgputune-run.so: $(IN_PROGRAMS) $(shell find src -name '*.h')
	@mkdir -p $(@D)
	@echo "  LD $@"
	@$(CC) $(INCLUDES) $(WARNINGS) -O2 -DXXH_INLINE_ALL -fPIC -shared -fvisibility=hidden -ffunction-sections -Wl,--gc-sections \
	    -Wl,-z,nodelete -Wl,-Bsymbolic $(LDFLAGS) $(filter %.c,$^) -ldl -pthread -o $@

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/internal.a
	@$(LINK) $^ $(LIBS) -L$(DEPS_LIBRARY_DIR) -Wl,-rpath,$(abspath $(DEPS_LIBRARY_DIR)) -lcmocka -o $@

$(BUILD)/fake/%.so.1: tests/fake/%.c .deps/config.mk
	@mkdir -p $(@D)
	@$(CC) $(INCLUDES) $(WARNINGS) -O2 -g -MMD -MP -fPIC -shared -fno-strict-aliasing -Wl,-Bsymbolic-functions -Wl,-soname,$(@F) $< -lm -ldl -o $@

test-programs: all python $(UNIT_TESTS) $(patsubst tests/%.c,$(BUILD)/%.so.1,$(wildcard tests/fake/*.c))

# Without these, the tests of other toolkits and of the T4 schema are skipped.
pip_toolkit = [ -d .deps/$1 ] || $(PYTHON) -m pip install --quiet --target .deps/$1/lib/python3/site-packages $(foreach package,$3,'nvidia-$(package)$2')
test-tools:
	@$(call pip_toolkit,nvrtc12,-cu12==12.8.*,cuda-nvrtc)
	@$(call pip_toolkit,oldest,-cu12==12.0.*,cuda-nvrtc nvjitlink cuda-runtime cuda-nvcc)
	@$(call pip_toolkit,newest,==13.*,cuda-nvrtc nvjitlink cuda-runtime cuda-crt cuda-cccl)
	@[ -d .deps/testing/numpy ] || $(PYTHON) -m pip install --quiet --upgrade --target .deps/testing 'jsonschema==4.*' 'numpy>=1.26'

test: test-programs
	@PYTHONPATH=.deps/testing $(PYTHON) tests/run.py --build $(BUILD) $(TESTS)

run: $(PROGRAM)
	@.tools/first-run $(BUILD)

lint: all
	@.tools/lint $(BUILD) $(INCLUDES) $(PYTHON_INCLUDE) -Isrc/api -DBUILD_TOOLKIT='""'

format:
	@.tools/lint --format

fuzz:
	@tests/fuzz/run $(or $(FUZZ_SECONDS),60) '$(INCLUDES)' '$(LIBS)'

# An NVRTC that was fetched into the checkout is installed too, so that the checkout can go.
install: all
	@.tools/package install $(BUILD) '$(DESTDIR)$(PREFIX)' $(if $(filter .deps/%,$(CUDA_INCLUDE)),.deps/cuda)

uninstall:
	@.tools/package uninstall $(BUILD) '$(DESTDIR)$(PREFIX)'

dist deb: all
	@.tools/package $@ $(BUILD)

clean:
	rm -rf build

-include $(wildcard $(SOURCES:%.c=$(BUILD)/%.d) $(BUILD)/tests/*/*.d $(BUILD)/fake/*.d)
