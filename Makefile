.DEFAULT_GOAL := build
include native/native.mk

.PHONY: build run test test-full lint

build: native
	$(GO) build -o bin/waldo ./cmd/waldo
