# shellcheck shell=bash
# Installs the runners that the checks need, once, and puts them on the PATH. Two checks may ask at the same moment.
mkdir -p "${project:?}/target"

# write PATH takes the file from stdin.
write() {
    mkdir -p "$(dirname "$1")"
    cat >"$1"
}

# installed FOLDER COMMAND... runs the command unless it has already filled the folder.
installed() {
    {
        flock 9
        [ -e "$1/installed" ] || { "${@:2}" >&2 && touch "$1/installed"; }
    } 9>"$1.lock"
}

# use_debian PACKAGE... installs these Debian packages, unless they are all there.
use_debian() {
    local as_root=() apt=(apt-get -qq -o DPkg::Lock::Timeout=600)
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    {
        flock 9
        if [ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" != $# ]; then
            "${as_root[@]}" "${apt[@]}" update
            "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
        fi
    } 9>"$project/target/apt.lock"
}

# use_npm PACKAGE@VERSION... also sets $modules to the folder that holds their node_modules.
use_npm() {
    modules=$project/target/javascript-runners-$(echo "$*" | cksum | cut -d ' ' -f 1)
    installed "$modules" npm install --prefix "$modules" --silent --no-audit --no-fund --ignore-scripts "$@"
    PATH=$modules/node_modules/.bin:$PATH
}

# use_conda_forge PACKAGE=VERSION [FLAG...] is for programs that Debian has only in old versions.
use_conda_forge() {
    local folder=$project/target/${1/=/-}
    [ -e "$folder/installed" ] || command -v micromamba >/dev/null || fail "install $1, or micromamba to fetch it from conda-forge"
    installed "$folder" micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
    PATH=$folder/bin:$PATH
}

use_go() {
    [[ $(go version 2>/dev/null) == 'go version go1.26.3 '* ]] || use_conda_forge go-nocgo=1.26.3
    export GOTOOLCHAIN=local CGO_ENABLED=0
}

use_bun() {
    local package=@oven/bun-linux-x64
    [ "$(uname -m)" = x86_64 ] || package=@oven/bun-linux-aarch64
    use_npm "$package@1.5.0"
    PATH=$modules/node_modules/$package/bin:$PATH
    export DO_NOT_TRACK=1
}

# Installs pnpm, turbo and nx, and turns off their daemons, telemetry and checks for updates.
use_workspace_tools() {
    use_npm pnpm@10.34.10 turbo@2.11.18 nx@24.1.1
    export NX_DAEMON=false NX_NO_CLOUD=true NX_ISOLATE_PLUGINS=false TURBO_DAEMON=false TURBO_TELEMETRY_DISABLED=1
    export TURBO_NO_UPDATE_NOTIFIER=1 DO_NOT_TRACK=1 npm_config_update_notifier=false
    unset GITHUB_ACTIONS
}

# Installs Maven, Gradle and JUnit. They run offline, on Debian's libraries, and Gradle leaves no daemon.
use_java() {
    use_debian default-jdk-headless maven junit4 junit5 libsurefire-java libmaven-{compiler,resources}-plugin-java
    export GRADLE_USER_HOME=${scratch:?}/gradle-home JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
    write "$GRADLE_USER_HOME/gradle.properties" <<<org.gradle.daemon=false
    [[ $(gradle --version 2>/dev/null) == *'Gradle 8.11.1'* ]] || use_conda_forge gradle=8.11.1 --no-deps
}

# Writes a pom.xml for JUnit 4 that names the plugins in the versions that Debian has.
maven_build() {
    local plugin folder
    # Debian's Surefire waits ten seconds for a JVM that it has forked.
    write .mvn/maven.config <<<'--offline -Dmaven.repo.local=/usr/share/maven-repo -DforkCount=0'
    write pom.xml <<'END'
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>
END
    for plugin in resources compiler surefire; do
        folder=$(printf '%s\n' "/usr/share/maven-repo/org/apache/maven/plugins/maven-$plugin-plugin"/[0-9]* | sort -V | tail -n 1)
        printf '    <plugin>\n      <artifactId>maven-%s-plugin</artifactId><version>%s</version>\n    </plugin>\n' "$plugin" "${folder##*/}"
    done >>pom.xml
    printf '  </plugins></build>\n</project>\n' >>pom.xml
}

gradle_build() {
    write settings.gradle <<<"rootProject.name = 'shop'"
    write build.gradle <<'END'
plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
END
}
