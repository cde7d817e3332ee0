# shellcheck shell=bash
# Checks the reader of go test.
use_go
export GOFLAGS=-count=1
go_project

packages='./cart ./stock ./till'
# shellcheck disable=SC2086
{ go test -json $packages || true; } | truth '.[] | select(.Test) |
    {name: .Test, status: {pass: "passed", fail: "failed", skip: "skipped"}[.Action]} | select(.status)'
for flags in -v -json '-v -cover'; do
    agrees 'go test' 'counts failed passed skipped' "go test $flags $packages"
    explains 'cart_test.go:9: got 6, want 5' 'it has a dash'
done
agrees 'go test' failed "go test $packages"
explains 'cart_test.go:9: got 6, want 5' 'it has a dash'
same "plain go test gives no counts" "$(jq .tests "${scratch:?}/gate.json")" null
for flags in -v -json; do
    keeps_its_tests "go test $flags $packages" cart/cart_test.go s/Errorf/Logf/
done

for flags in '' -v -json; do
    does_not_load "go test $flags ./broken/missing" noSuchFunction
    fails "go test $flags ./broken/panics" TestIndexes
    explains 'index out of range'
    fails "go test $flags -timeout 300ms ./broken/hangs" TestWaits
    explains 'test timed out'
done
