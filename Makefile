# Short names for the scripts. Each target first installs what it needs and the machine lacks.
#
#   make run      an HDF5 checkpoint on the stock MPI-IO, then under Weir
#   make build    build/bin/weir
#   make test     the tests; with SANITIZE=1, under ASan and UBSan
#   make check    the quick tests, under a minute for each part; with PART=, of those that it names
#   make test-stacks   the packaged Weir on MPIs from conda-forge; with ARGS, on those that it names
#   make lint     formatters, analysers and a build with -Werror; ANALYSER_STATES=30000 is quicker
#   make bench    the benchmarks; with PART=run, mem, logs, tune or pool, that part's
#   make package  build/weir-VERSION.tar.gz, and a .deb beside it
#   make fuzz     each fuzz target on libFuzzer for SECONDS (600); with ARGS, those that it names
#   make model    the default model of weir tune, anew from its samples
#   make pool-models   the models of weir pool, trained anew
#
# ARGS goes to ctest or to the benchmark. MPICC names a site's MPI. BUILD moves the build folder.
# WERROR=1 makes warnings errors.

BUILD ?= build
SECONDS ?= 600
PART ?= $(if $(ARGS),run,run mem logs tune pool)
ifeq ($(SANITIZE),1)
    folder := $(BUILD)-sanitize
    options := -DWEIR_SANITIZE=ON
else
    folder := $(BUILD)
endif
ifeq ($(WERROR),1)
    options += -DWEIR_WERROR=ON
endif

.PHONY: build run test test-stacks check lint bench package fuzz model pool-models clean
.NOTPARALLEL:

build:
	@scripts/setup.sh build
	@scripts/build.sh "$(folder)" $(options)

run:
	@scripts/setup.sh run
	@scripts/build.sh "$(folder)" --target demo_programs $(options)
	@scripts/demo.sh "$(folder)"

test:
	@scripts/setup.sh test
	@scripts/build.sh "$(folder)" $(options)
	@scripts/test.sh "$(folder)" $(ARGS)

test-stacks: package
	@scripts/stacks.sh "$(BUILD)" $(ARGS)

# PART's default is for the benchmarks.
check: parts := $(if $(filter file,$(origin PART)),,$(PART))
check:
	@scripts/quick.sh $(parts) >/dev/null
	@scripts/setup.sh test
	@scripts/build.sh "$(folder)" $(options)
	@scripts/test.sh "$(folder)" --tests-regex "$$(scripts/quick.sh $(parts))" $(ARGS)

lint:
	@scripts/setup.sh lint
	@scripts/build.sh "$(BUILD)-lint" -DWEIR_WERROR=ON
	@scripts/lint.sh "$(BUILD)-lint"

bench:
	@scripts/setup.sh bench
	@scripts/build.sh "$(folder)" $(options)
	@for part in $(PART); do \
	    bash -c '. scripts/env.sh && exec "$$@"' bench "bench/$$part" "$(folder)" $(ARGS) || exit; \
	done

package:
	@scripts/setup.sh package
	@scripts/build.sh "$(BUILD)" --target products
	@scripts/package.sh "$(BUILD)"

fuzz:
	@scripts/setup.sh fuzz
	@scripts/fuzz.sh "$(BUILD)" "$(SECONDS)" $(ARGS)

model: build
	@scripts/model.sh "$(folder)"

pool-models: build
	@"$(folder)/bin/weir" pool train -o share/pool

clean:
	@rm -rf build-ci
	@for folder in "$(BUILD)" "$(BUILD)-sanitize" "$(BUILD)-lint" "$(BUILD)-fuzz"; do \
	    if [ -e "$$folder/.only-a-build" ]; then \
	        rm -rf "$$folder"; \
	    elif [ -d "$$folder/CMakeFiles" ]; then \
	        echo "weir: leaving $$folder, which may hold more than a build" >&2; \
	    fi; \
	done
