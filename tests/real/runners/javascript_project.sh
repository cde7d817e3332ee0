# shellcheck shell=bash
# javascript_project HEADER TODO [EXTENSION] writes tests that pass, fail, are skipped, share names, do not load, and
# print what looks like results. HEADER imports what the runner needs, and TODO is how it writes a test that is still to
# come.
javascript_project() {
    local extension=${3:-js}
    write "test/cart.test.$extension" <<END
$1
describe('cart', () => {
  it('adds', () => { assert.strictEqual(2 * 3, 5); });
  it('chatters', () => { console.log('1 failed\nnot ok 1 - inner\nTests: 7 failed, 7 total'); });
  it.skip('prints', () => {});
  $2('refunds');
  describe('when empty', () => {
    it('costs nothing', () => { throw new Error('it costs 1'); });
    it('has no lines', () => {});
  });
});
describe('receipt', () => {
  it('adds', () => {});
});
it('stands alone', () => {});
END
    write "test/stock.test.$extension" <<END
$1
describe('stock', () => {
  it('counts', () => {});
});
END
    write "broken/missing.test.$extension" <<END
$1
noSuchFunction();
END
}
