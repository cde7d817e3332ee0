# shellcheck shell=bash
# Writes JUnit 4 tests that pass, fail, are ignored and share names.
jvm_project() {
    write src/test/java/shop/CartTest.java <<'END'
package shop;
import org.junit.*;
public class CartTest {
    @Test public void adds() { Assert.assertEquals(5, 2 * 3); }
    @Test public void chatters() { System.out.println("Tests run: 7"); }
    @Test @Ignore public void prints() {}
    @Test public void costsNothing() { throw new IllegalStateException("it costs 1"); }
}
END
    write src/test/java/shop/ReceiptTest.java <<'END'
package shop;
public class ReceiptTest {
    @org.junit.Test public void adds() {}
}
END
}
