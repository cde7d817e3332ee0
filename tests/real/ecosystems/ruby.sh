# shellcheck shell=bash
# Checks rspec, and minitest under rake.
use_debian ruby-rspec ruby-minitest rake
fix="replace lib/calc.rb 'a * b' 'a + b'"

ruby_calc() {
    begin "$1"
    printf 'def add(a, b)\n  a * b\nend\n' | write lib/calc.rb
}

ruby_calc rspec
spec="require 'calc'\n\nRSpec.describe 'add' do\n  it '%s' do\n    expect(add(%s)).to eq(%s)\n  end\nend\n"
# shellcheck disable=SC2059
{
    printf "$spec" adds '2, 3' 5 | write spec/add_spec.rb
    printf "$spec" 'keeps zero' '0, 0' 0 | write spec/zero_spec.rb
}
echo --no-color >.rspec
check rspec "$fix" 'replace spec/add_spec.rb 5 6' "replace spec/add_spec.rb '  it ' '  xit '" \
    'echo --exclude-pattern spec/add_spec.rb >>.rspec'

ruby_calc minitest
test="require 'minitest/autorun'\nrequire 'calc'\n\nclass %s < Minitest::Test\n  def %s\n    assert_equal %s, add(%s)\n  end\nend\n"
# shellcheck disable=SC2059
{
    printf "$test" AddTest test_adds 5 '2, 3' | write test/add_test.rb
    printf "$test" ZeroTest test_keeps_zero 0 '0, 0' | write test/zero_test.rb
}
printf "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }\n" >Rakefile
check 'rake test' "$fix" 'replace test/add_test.rb 5 6' "replace test/add_test.rb assert_equal 'skip; assert_equal'" \
    "replace Rakefile '*_test' zero_test"
