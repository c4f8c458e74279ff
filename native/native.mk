# Installs the native libraries and servers, and sets the variables that cgo needs to find them.

digest = $(shell cat $(1) | sha256sum | cut -c1-12)

# Postgres refuses to run as root, and its unprivileged user cannot reach root's home.
ifeq ($(shell id -u),0)
WALDO_CACHE ?= /var/cache/waldo
else
WALDO_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/waldo
endif

# Conda environments cannot be moved, so they live outside the checkout, named by what they hold.
NATIVE := $(WALDO_CACHE)/native-$(call digest,native/packages.txt native/data.txt native/install native/cxx)
TOOLS := $(WALDO_CACHE)/tools-$(call digest,bench/packages.txt)
BRIDGE := libwaldotorch-$(call digest,internal/model/torch/bridge.h internal/model/torch/bridge/*).so

export CGO_ENABLED := 1
export CGO_CPPFLAGS := -isystem $(NATIVE)/include -isystem $(NATIVE)/include/glib-2.0 \
	-isystem $(NATIVE)/lib/glib-2.0/include
# The bridge is opened when a model is first needed, so its symbols are left to be found then.
export CGO_LDFLAGS := -L$(NATIVE)/lib -L$(NATIVE)/stubs -Wl,-rpath,$(NATIVE)/lib \
	-Wl,--as-needed,--export-dynamic,--unresolved-symbols=ignore-in-object-files,-z,lazy
LINKED_NAMES = -X=waldo/internal/native.prefix=$(1) -X=waldo/internal/model/torch.bridge=$(BRIDGE)
export GOFLAGS += -trimpath "-ldflags=$(call LINKED_NAMES,$(NATIVE))"
export WALDO_CXX ?= $(CXX)
GO_ENV := CXX=$(NATIVE)/bin/waldo-cxx
GO := $(GO_ENV) go

.PHONY: prerequisites native tools env cuda cuda-bridge gpu-check

prerequisites:
	@native/install check

$(NATIVE)/.complete: | prerequisites
	@native/install libraries $(NATIVE)

$(NATIVE)/lib/$(BRIDGE): | $(NATIVE)/.complete
	@native/install bridge $@ $(NATIVE)

native: $(NATIVE)/lib/$(BRIDGE)

$(TOOLS)/.complete: | prerequisites
	@native/install tools $(TOOLS)

$(TOOLS)/.pip-$(call digest,bench/requirements.txt): | $(TOOLS)/.complete
	@$(TOOLS)/bin/python -m pip install --quiet --root-user-action ignore --requirement bench/requirements.txt
	@touch $@

tools: $(TOOLS)/.pip-$(call digest,bench/requirements.txt)

# It needs an older webdataset than the tests do.
IMG2DATASET := $(TOOLS)/img2dataset-$(call digest,bench/img2dataset.txt)/bin/img2dataset
$(IMG2DATASET): | $(TOOLS)/.complete
	@$(TOOLS)/bin/python -m venv $(dir $(@D))
	@$(@D)/python -m pip install --quiet --requirement bench/img2dataset.txt

# Its one other dependency reports usage to its makers, and is left out.
OPENVINO := $(TOOLS)/openvino-$(call digest,bench/openvino.txt)/.complete
$(OPENVINO): | $(TOOLS)/.complete
	@$(TOOLS)/bin/python -m venv --system-site-packages $(@D)
	@$(@D)/bin/python -m pip install --quiet --no-deps --requirement bench/openvino.txt
	@touch $@

# The tuned training peer has a faster PyTorch than the tests need.
TRAINING_PEER := $(WALDO_CACHE)/peer-$(call digest,bench/peer_packages.txt)
$(TRAINING_PEER)/.complete: | prerequisites
	@native/install create $(@D) bench/peer_packages.txt
	@touch $@

# The same binary runs on any libtorch whose bridge comes first on the library path.
TORCH ?= $(WALDO_CACHE)/cuda-$(call digest,native/cuda.txt)
OTHER_BRIDGE = $(WALDO_CACHE)/bridge-$(shell echo $(abspath $(TORCH)) | sha256sum | cut -c1-12)

cuda-bridge: | prerequisites
	@$(if $(filter file,$(origin TORCH)),native/install cuda $(TORCH))
	@native/install bridge $(OTHER_BRIDGE)/$(BRIDGE) $(abspath $(TORCH))

cuda: build cuda-bridge
	@printf '#!/bin/sh\nLD_LIBRARY_PATH="%s$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" exec "%s" "$$@"\n' \
		$(OTHER_BRIDGE) $(CURDIR)/bin/waldo >bin/waldo-cuda
	@chmod +x bin/waldo-cuda
	@echo "bin/waldo-cuda runs on the libtorch in $(TORCH)"

# A folder that needs only a C++ compiler and PyTorch on the machine that it is copied to.
gpu-check: native
	@mkdir -p bin/gpu-check/bridge
	@$(GO) build -o bin/gpu-check/gpucheck ./bench/gpucheck
	@install -m 644 $$(go list -m -f '{{.Dir}}' github.com/sugarme/gotch)/libtch/*.h \
		$$(go list -m -f '{{.Dir}}' github.com/sugarme/gotch)/libtch/torch_api.cpp internal/model/torch/bridge.h \
		bench/step_rate.py bin/gpu-check
	@install internal/model/torch/bridge/* bin/gpu-check/bridge
	@sed 's/@BRIDGE@/$(BRIDGE)/' bench/gpucheck/run >bin/gpu-check/run && chmod +x bin/gpu-check/run
	@echo "Copy bin/gpu-check to the machine with the GPU, and start its run script."

# eval "$(make -s env)" lets plain go commands and editors build the project.
env: native
	@for name in CGO_ENABLED CGO_CPPFLAGS CGO_LDFLAGS GOFLAGS WALDO_CXX; do echo "export $$name='$$(printenv $$name)'"; done
	@echo "export $(GO_ENV) WALDO_PYTHON=$(TOOLS)/bin/python"
