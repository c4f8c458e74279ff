.DEFAULT_GOAL := build
include native/native.mk

.PHONY: build run test test-full lint quality bench install

PREFIX ?= $(HOME)/.local

# With CONTACT set, `make run` mines these categories. They are NASA astronauts, whose photos are in the public domain.
STARTER := Eileen Collins|Peggy Whitson|Sunita Williams|Christina Koch|Jessica Meir|Leland Melvin|Scott Kelly|Mae Jemison

ifdef WALDO_TESTDATA
override WALDO_TESTDATA := $(abspath $(WALDO_TESTDATA))
export WALDO_TESTDATA
endif

build: native
	@$(GO) build -o bin/waldo ./cmd/waldo

run: build
ifdef CONTACT
	@WALDO_CATEGORY='$(STARTER)' bin/waldo run starter --contact "$$CONTACT" --limit 120 --preset small --steps 40
else
	@bin/waldo sample $(WALDO_CACHE)/sample
	@bin/waldo run sample --folder $(WALDO_CACHE)/sample --preset small
	@echo 'That was the built-in sample. `make run CONTACT=you@example.org` mines real photos from Commons.'
endif

# The tests of one package already keep every core busy.
test: native
	$(GO) test -p 1 -timeout 30m -skip '^TestFull' ./...

test-full: native tools
	WALDO_TEST_FULL=1 WALDO_PYTHON=$(TOOLS)/bin/python $(GO) test -p 1 -timeout 40m -run '^TestFull' ./...

lint: native tools
	$(GO_ENV) $(TOOLS)/bin/golangci-lint run ./...
	$(GO) tool workflowcheck ./workflows
	cd bench && $(TOOLS)/bin/ruff check --config pyproject.toml . ../e2e
	cd bench && $(TOOLS)/bin/ruff format --check --config pyproject.toml . ../e2e
	cd bench && $(TOOLS)/bin/mypy .

quality: build tools
	$(TOOLS)/bin/python -B bench/quality.py

# ONLY names some parts; bench/speed.py lists them.
OUT ?= bin/bench.json
bench: build tools $(IMG2DATASET)
	@$(GO) build -o bin/bench-site ./bench/site
	$(TOOLS)/bin/python -B bench/speed.py --out $(OUT) --face-models $(NATIVE)/share/waldo --img2dataset $(IMG2DATASET) $(ONLY)

# The binary needs only the libraries in WALDO_CACHE, so it outlives the checkout.
install: build
	install -D bin/waldo $(DESTDIR)$(PREFIX)/bin/waldo
