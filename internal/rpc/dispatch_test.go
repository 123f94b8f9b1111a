package rpc

import (
	"context"
	"errors"
	"testing"

	"go.lsp.dev/jsonrpc2"
)

func TestAPanicBecomesAnInternalError(t *testing.T) {
	buggy := method{concurrent, global(func(context.Context) (int, error) { panic("on purpose, in a test") })}
	if _, err := new(server).run(t.Context(), buggy, nil); !errors.Is(wireError(err), jsonrpc2.ErrInternal) {
		t.Errorf("got %v", err)
	}
}
