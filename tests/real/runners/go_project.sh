# shellcheck shell=bash
# Writes packages whose tests pass, fail, are skipped, share names, panic, do not build, and print what looks like
# results.
go_project() {
    printf 'module shop\n\ngo 1.21\n' | write go.mod
    write cart/cart_test.go <<'END'
package cart

import (
	"fmt"
	"testing"
)

func TestAdds(t *testing.T) {
	t.Errorf("got %d, want 5", 2*3)
}

func TestChatters(t *testing.T) {
	fmt.Println("1 failed")
	t.Log("an inner run said:\n--- FAIL: TestInner (0.00s)\nFAIL\tinner\t0.01s")
}

func TestLabels(t *testing.T) {
	for _, label := range []string{"a b", "c-d"} {
		label := label
		t.Run(label, func(t *testing.T) {
			t.Parallel()
			if label == "c-d" {
				t.Fatal("it has a dash")
			}
		})
	}
}

func TestPrints(t *testing.T) {
	t.Skip("needs a printer")
}
END
    write stock/stock_test.go <<'END'
package stock

import "testing"

func TestAdds(t *testing.T) {}
END
    echo 'package till' | write till/till.go
    write broken/missing/missing_test.go <<'END'
package missing

import "testing"

func TestCalls(t *testing.T) { noSuchFunction() }
END
    write broken/hangs/hangs_test.go <<'END'
package hangs

import (
	"testing"
	"time"
)

func TestWaits(t *testing.T) { time.Sleep(time.Minute) }
END
    write broken/panics/panics_test.go <<'END'
package panics

import "testing"

func TestIndexes(t *testing.T) { _ = []int{}[len(t.Name())] }

func TestNeverReached(t *testing.T) {}
END
}
