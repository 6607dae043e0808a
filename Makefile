# Short names for the scripts. Each target first installs what it needs and the machine lacks.
#
#   make run      an HDF5 checkpoint on the stock MPI-IO, then under Weir
#   make build    build/bin/weir
#   make test     the tests; with SANITIZE=1, under ASan and UBSan
#   make lint     formatters, analysers and a build with -Werror; ANALYSER_STATES=225000 looks deeper
#   make bench    the benchmarks; with PART=run, mem, logs, tune or pool, that part's
#   make model    the default model of weir tune, anew from its samples
#   make pool-models   the models of weir pool, trained anew
#
# ARGS goes to ctest or to the benchmark. MPICC names a site's MPI. BUILD moves the build folder.

BUILD ?= build
PART ?= $(if $(ARGS),run,run mem logs tune pool)
ifeq ($(SANITIZE),1)
    folder := $(BUILD)-sanitize
    options := -DWEIR_SANITIZE=ON
else
    folder := $(BUILD)
endif

.PHONY: build run test lint bench model pool-models clean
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

model: build
	@scripts/model.sh "$(folder)"

pool-models: build
	@"$(folder)/bin/weir" pool train -o share/pool

clean:
	@for folder in "$(BUILD)" "$(BUILD)-sanitize" "$(BUILD)-lint"; do \
	    if [ -d "$$folder/CMakeFiles" ] && [ ! -e "$$folder/CMakeLists.txt" ]; then \
	        rm -rf "$$folder"; \
	    fi; \
	done
