# Checks the C core without Python; driver.c lists the checks.
#
#   make check                                   seeded problems, failing allocations and changing inputs
#   make check CC=aarch64-linux-gnu-gcc LDFLAGS=-static RUNNER=qemu-aarch64 BUILD=/tmp/arm
#   make sanitize                                the same under ASan and UBSan
#   make races                                   the threaded paths under TSan
#   make fuzz SECONDS=600 CORPUS=folder          libFuzzer under ASan and UBSan
ROOT := ../..
BUILD ?= $(ROOT)/build/native
CFLAGS ?= -O2
PROBLEMS ?= 3000
SECONDS ?= 60
CORPUS ?= $(BUILD)/corpus
CHECKING := -g -O1 -DCHECK_INVARIANTS $(if $(shell grep -sw avx512bw /proc/cpuinfo),,-DEMULATE_AVX512)
SANITIZE := $(CHECKING) -fsanitize=address,undefined -fno-sanitize-recover=all

FLAGS := -std=c11 -pthread -ffp-contract=off -fno-math-errno -Wall -Wextra -Wno-psabi -MMD -MP -I$(ROOT)/csrc
AVX2 := -mavx2 -mfma -mbmi -mbmi2
AVX512 := $(if $(findstring EMULATE_AVX512,$(CFLAGS)),,-mavx512f -mavx512dq -mavx512vl -mavx512bw)
SOURCES := $(patsubst $(ROOT)/csrc/%.c,%,$(wildcard $(ROOT)/csrc/*/*.c))
WIDE := $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),avx2 avx512)
CORE := $(SOURCES:%=$(BUILD)/baseline/%.o) \
        $(foreach isa,$(WIDE),$(patsubst %,$(BUILD)/$(isa)/%.o,$(filter %.simd,$(SOURCES))))
CHECKS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out driver.c,$(wildcard *.c)))

.PHONY: check sanitize races fuzz core run-seeded run-allocations run-scribbled run-threads run-fuzzer
check: run-seeded run-allocations run-scribbled
sanitize:
	$(MAKE) check BUILD=$(BUILD)-asan CFLAGS="$(SANITIZE)"
races:
	$(MAKE) run-threads BUILD=$(BUILD)-tsan CFLAGS="$(CHECKING) -fsanitize=thread"
fuzz:
	$(MAKE) run-fuzzer CC=clang BUILD=$(BUILD)-fuzz CFLAGS="$(SANITIZE)" COVERAGE="-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp"

run-seeded: SHARE = 1
run-allocations run-scribbled: SHARE = 10
run-threads: SHARE = 100
run-seeded run-allocations run-scribbled run-threads: $(BUILD)/driver
	$(RUNNER) $< $(@:run-%=%) $$(($(PROBLEMS) / $(SHARE)))
run-fuzzer: $(BUILD)/fuzzer
	mkdir -p $(CORPUS)
	$< -max_total_time=$(SECONDS) -timeout=20 -max_len=512 -len_control=0 -entropic=0 -artifact_prefix=$(BUILD)/ $(CORPUS)

core: $(CORE)
$(BUILD)/driver: $(CORE) $(CHECKS) $(BUILD)/driver.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--wrap=malloc $^ -lm -o $@
$(BUILD)/fuzzer: $(CORE) $(CHECKS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -fsanitize=fuzzer $^ -lm -o $@

compile = @mkdir -p $(@D) && $(CC) $(FLAGS) $(CFLAGS) $1 -c $< -o $@
$(BUILD)/baseline/%.o: $(ROOT)/csrc/%.c
	$(call compile,$(COVERAGE) -DISA_NAME=baseline -DVECTOR_BYTES=16)
$(BUILD)/avx2/%.o: $(ROOT)/csrc/%.c
	$(call compile,$(COVERAGE) -DISA_NAME=avx2 -DVECTOR_BYTES=32 $(AVX2))
$(BUILD)/avx512/%.o: $(ROOT)/csrc/%.c
	$(call compile,$(COVERAGE) -DISA_NAME=avx512 -DVECTOR_BYTES=64 $(AVX2) $(AVX512))
$(BUILD)/%.o: %.c
	$(call compile)

-include $(CORE:.o=.d) $(CHECKS:.o=.d) $(BUILD)/driver.d
