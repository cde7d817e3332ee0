# shellcheck shell=bash
# Checks the same Java project under Maven and under Gradle.
use_java

# java_test CLASS METHOD SUM ARGUMENTS
java_test() {
    write "src/test/java/$1.java" <<END
import org.junit.*;

public class $1 {
    @Test
    public void $2() { Assert.assertEquals($3, Calc.add($4)); }
}
END
}

# check_build GATE DROP
check_build() {
    write src/main/java/Calc.java <<<'class Calc { static int add(int a, int b) { return a * b; } }'
    java_test AddTest adds 5 '2, 3'
    java_test ZeroTest keepsZero 0 '0, 0'
    check "$1" "replace src/main/java/Calc.java 'a * b' 'a + b'" "replace src/test/java/AddTest.java 5 6" \
        "replace src/test/java/AddTest.java @Test '@Test @Ignore'" "$2"
}

begin maven target
maven_build
check_build 'mvn --batch-mode --fail-at-end test' \
    "sed -i '/surefire/a <configuration><excludes><exclude>AddTest*</exclude></excludes></configuration>' pom.xml"

begin gradle build .gradle
gradle_build
check_build 'gradle cleanTest test --continue' "echo \"test { exclude 'AddTest*' }\" >>build.gradle"
