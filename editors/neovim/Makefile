export PATH := $(PATH):$(abspath ../../.tools/env/bin)

ifndef TYBA_SIDECAR_BIN
export TYBA_SIDECAR_BIN := $(abspath ../../bin/tyba-sidecar)
test bench: binary
endif

.PHONY: lint test bench binary

lint:
	stylua --check . && selene --quiet .
	log=$$(mktemp -d) && trap 'rm -rf "$$log"' EXIT && \
	VIMRUNTIME=$$(nvim --clean --headless --cmd 'lua io.write(vim.env.VIMRUNTIME)' --cmd quit) \
	lua-language-server --check=. --checklevel=Warning --logpath="$$log" --metapath="$$log/meta"

# ONLY=text runs the tests whose names contain it.
test:
	env nvim --clean -l tests/run.lua "$(ONLY)"

bench:
	env nvim --clean -l tests/bench.lua

binary:
	$(MAKE) -C ../.. build
