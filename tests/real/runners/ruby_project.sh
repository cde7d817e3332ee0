# shellcheck shell=bash
# Writes tests for rspec and minitest that pass, fail, are skipped, share names, do not load, and print what looks like
# results.
ruby_project() {
    write spec/cart_spec.rb <<'END'
RSpec.describe 'cart' do
  it('adds') { expect(2 * 3).to eq(5) }
  it('chatters') { puts '7 examples, 7 failures, said the log' }
  xit('prints') {}
  it 'refunds'
  context 'when empty' do
    it('costs nothing') { raise 'it costs 1' }
    it('has no lines') {}
  end
end
RSpec.describe 'receipt' do
  it('adds') {}
end
END
    write broken/missing_spec.rb <<<no_such_function
    write test/cart_test.rb <<'END'
require 'minitest/autorun'
class CartTest < Minitest::Test
  def test_adds = assert_equal(5, 2 * 3)
  def test_chatters = puts("\n7 runs, 7 failures")
  def test_prints = skip('no printer')
  def test_costs_nothing = raise('it costs 1')
end
class ReceiptTest < Minitest::Test
  def test_adds = pass
end
describe 'stock' do
  it('counts') { pass }
end
END
}
