# shellcheck shell=bash
# Checks PHPUnit by itself, and through a Composer script with Composer's autoloader.
use_debian phpunit composer
export COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_DISABLE_NETWORK=1 COMPOSER_HOME=${scratch:?}/composer-home

# php_calc NAME BOOTSTRAP
php_calc() {
    begin "$1" /vendor .phpunit.result.cache
    write src/Calc.php <<'END'
<?php
namespace Shop;

class Calc
{
    public static function add(int $a, int $b): int
    {
        return $a * $b;
    }
}
END
    php_test Add testAdds 5 '2, 3'
    php_test Zero testKeepsZero 0 '0, 0'
    write phpunit.xml <<END
<phpunit bootstrap="$2">
  <testsuites>
    <testsuite name="all">
      <directory>tests</directory>
    </testsuite>
  </testsuites>
</phpunit>
END
}

# php_test SUBJECT METHOD EXPECTED ARGUMENTS
php_test() {
    write "tests/$1Test.php" <<END
<?php
namespace Shop;

class $1Test extends \PHPUnit\Framework\TestCase
{
    public function $2(): void
    {
        self::assertSame($3, Calc::add($4));
    }
}
END
}

php_check() {
    check "$1" "replace src/Calc.php '*' +" 'replace tests/AddTest.php 5 6' \
        "replace tests/AddTest.php self:: 'self::markTestSkipped(); self::'" \
        "replace phpunit.xml '</directory>' '</directory><exclude>tests/AddTest.php</exclude>'"
}

php_calc phpunit src/Calc.php
php_check phpunit

php_calc composer vendor/autoload.php
write composer.json <<'END'
{
    "autoload": {"psr-4": {"Shop\\": "src/"}},
    "scripts": {"test": "phpunit"}
}
END
composer dump-autoload --quiet --optimize
php_check 'composer test'
