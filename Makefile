.DEFAULT_GOAL := build
include native/native.mk

.PHONY: build run test test-full lint quality calibrate ranges bench chaos histories install dist

PREFIX ?= $(HOME)/.local
BINARY := bin/waldo
SKIPPED := $(CURDIR)/bin/skipped-tests.txt

# With CONTACT set, `make run` mines these NASA astronauts, whose photos are in the public domain: Mae Jemison, Jessica
# Meir, Kayla Barron, Sandra Magnus, Serena Auñón-Chancellor, Joseph Acaba, Michael Hopkins and Charles Bolden. A
# Wikidata id cannot lead to a namesake.
STARTER := Q34091|Q4795114|Q30157819|Q49064|Q3479150|Q318934|Q3030934|Q25011

ifdef WALDO_TESTDATA
override WALDO_TESTDATA := $(abspath $(WALDO_TESTDATA))
export WALDO_TESTDATA
endif

build: native
	@$(GO) build -o $(BINARY) ./cmd/waldo

SAMPLE := $(WALDO_CACHE)/sample
DRAWING := $(dir $(BINARY))linked.png

# This downloads no SigLIP (813 MB): the training leaves images out, and the linked caption says who stands where.
run: build
	@$(BINARY) sample $(SAMPLE)
ifdef CONTACT
	@WALDO_CATEGORY='$(STARTER)' $(BINARY) run starter --contact "$$CONTACT" --limit 120 --preset small --without visual
else
	@$(BINARY) run sample --folder $(SAMPLE) --preset small --without visual
endif
	@echo; echo 'The built-in model needs no training. Here it links a photo of the sample, with no portraits:'
	@$(BINARY) link $(SAMPLE)/photos/pair-2.jpg \
		'Commodore Grace Hopper, left, is shown next to astronaut Eileen Collins.' --out $(DRAWING)
	@echo 'Open $(DRAWING) to see the links. docs/tutorial.md goes through the stages one at a time.'

# Packages whose tests link no C code run under the race detector.
LIST_PACKAGES = $(GO) list -test -f '{{if eq .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}' ./...
NATIVE_PACKAGES = waldo/internal/photo |waldo/internal/model/torch
PURE_GO = $(shell $(LIST_PACKAGES) | grep -Ev '$(NATIVE_PACKAGES)' | sed -n 's/^\([^ ]*\)\.test .*/\1/p')

# The tests of one package already keep every core busy.
test: native
	$(GO) test -race -skip '^TestFull' $(PURE_GO)
	$(GO) test -p 1 -timeout 40m -skip '^TestFull' $(filter-out $(PURE_GO),$(shell $(GO) list ./...))

FULL_TEST = WALDO_TEST_FULL=1 WALDO_IMG2DATASET=$(IMG2DATASET) WALDO_PYTHON=$(TOOLS)/bin/python $(GO) test
FULL_PACKAGES = $(sort $(dir $(shell grep -rl --include='*_test.go' '^func TestFull' .)))
test-full: native tools $(IMG2DATASET)
	@mkdir -p bin && rm -f $(SKIPPED)
	WALDO_TEST_SKIPPED=$(SKIPPED) $(FULL_TEST) -count 1 -p 1 -timeout 40m -run '^TestFull' $(FULL_PACKAGES)
	@[ ! -e $(SKIPPED) ] || { echo 'Skipped:'; cat $(SKIPPED); }

lint: native tools
	$(GO_ENV) $(TOOLS)/bin/golangci-lint run ./...
	$(GO) tool workflowcheck ./workflows
	cd bench && $(TOOLS)/bin/ruff check --config pyproject.toml . ../internal/dataset/export/testdata ../trainer/card
	cd bench && $(TOOLS)/bin/ruff format --check --config pyproject.toml . ../internal/dataset/export/testdata ../trainer/card
	cd bench && $(TOOLS)/bin/mypy . ../internal/dataset/export/testdata/load_exports.py ../trainer/card/example.py

quality: build tools
	$(TOOLS)/bin/python -B bench/quality.py

# Fits the links' calibrations again. MODELS names a folder of models, where the hub does not serve them all.
calibrate: native
	$(GO) run ./bench/calibrate -models '$(MODELS)' -out internal/link/calibrations

# Measures again the ranges that the 8-bit networks compute in.
ranges: native
	$(GO) run ./bench/ranges -models '$(MODELS)'

# ONLY names some parts; bench/speed.py lists them.
OUT ?= bin/bench.json
bench: build tools $(IMG2DATASET) $(OPENVINO) $(TRAINING_PEER)/.complete
	@$(GO) build -o bin/bench-site ./bench/site
	$(TOOLS)/bin/python -B bench/speed.py --out $(OUT) --face-models $(NATIVE)/share/waldo \
		--img2dataset $(IMG2DATASET) --openvino $(dir $(OPENVINO))bin/python --training-peer $(TRAINING_PEER) $(ONLY)

FAULTS ?= 100
SEED ?= 1
chaos: native tools
	$(FULL_TEST) -timeout 0 -v -count 1 -run '^TestFullChaos' ./e2e -faults $(FAULTS) -seed $(SEED)

# Adds the histories of this commit's workflows to those that every later one must replay.
histories: native tools
	$(FULL_TEST) -count 1 -run '^TestOperators|^TestFullALongMine' ./e2e ./workflows \
		-record $(CURDIR)/workflows/testdata/$$(git rev-parse --short HEAD)

# An installed waldo has libraries of its own, since a cache may be cleared. Root's must be where Postgres's user can read.
LIBRARIES ?= $(if $(filter 0,$(shell id -u)),/opt/waldo,$(abspath $(PREFIX))/lib/waldo)
install:
	@$(MAKE) --no-print-directory build WALDO_CACHE=$(LIBRARIES) BINARY=$(PREFIX)/bin/waldo
	@native/package extras $(PREFIX)/bin/waldo $(PREFIX)
	@echo "Installed $(PREFIX)/bin/waldo, with its libraries and servers in $(LIBRARIES)"

dist: build tools
	@rm -rf bin/staged
	@$(GO) build -trimpath -ldflags '-s -w $(call LINKED_NAMES,)' -o bin/staged/bin/waldo ./cmd/waldo
	@PATH=$(TOOLS)/bin:$$PATH native/package conda $(NATIVE) $(BRIDGE) bin/staged dist
