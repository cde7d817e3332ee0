# shellcheck shell=bash
# Checks a Go module with two packages of tests.
use_go
begin go
printf 'module example.com/calc\n\ngo 1.18\n' >go.mod
printf 'package calc\n\nfunc Add(a, b int) int { return a * b }\n' >calc.go

# go_test FILE NAME CONDITION_FOR_FAILING
go_test() {
    printf 'package checks\n\nimport (\n\t"testing"\n\n\t"example.com/calc"\n)\n\n' | write "$1"
    printf 'func %s(t *testing.T) {\n\tif %s {\n\t\tt.Fail()\n\t}\n}\n' "$2" "$3" >>"$1"
}
go_test add/add_test.go TestAdds 'calc.Add(2, 3) != 5'
go_test zero/zero_test.go TestKeepsZero 'calc.Add(0, 0) != 0'
# A folder with a go.mod of its own is another module, which `./...` leaves out.
check 'go test -v ./...' \
    "replace calc.go 'a * b' 'a + b'" \
    "replace add/add_test.go 5 6" \
    "replace add/add_test.go 'if ' 't.Skip(); if '" \
    "echo 'module example.com/add' >add/go.mod"
