// Drives the pages that browser.sh has written into ./pages.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** Opens a page, runs `check` on it, and asserts that the page asked for nothing and broke no rule. */
async function visit(browser, name, check) {
  const url = pathToFileURL(path.resolve("pages", `${name}.html`)).href;
  const page = await browser.newPage({ offline: true });
  const events = [];
  page.on("request", (request) => request.url() === url || events.push(`request ${request.url()}`));
  page.on("console", (message) => events.push(`console ${message.text()}`));
  page.on("pageerror", (error) => events.push(`error ${error}`));
  await page.goto(url);
  await check(page, events);
  assert.deepEqual(events, [], name);
  await page.close();
  console.log(`ok: ${name}: ${check.name}`);
}

const failingOutput = (page) => page.locator("pre", { hasText: "expected 4, found 5" });

async function unfoldsByMouse(page) {
  const output = failingOutput(page);
  assert.equal(await output.isVisible(), false);
  await page.locator(".fold summary", { hasText: "failed" }).click();
  assert.equal(await output.isVisible(), true);
}

async function tabTo(page, selector) {
  for (let presses = 0; presses < 30; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)) {
      assert.notEqual(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle), "none");
      return;
    }
  }
  assert.fail(`Tab never reaches ${selector}`);
}

async function unfoldsByKeyboard(page) {
  const output = failingOutput(page);
  await tabTo(page, ".fold summary");
  await page.keyboard.press("Enter");
  await output.waitFor({ state: "visible" });
  await page.keyboard.press("Space");
  await output.waitFor({ state: "hidden" });
}

async function unfoldsFromTheGrid(page) {
  await tabTo(page, ".grid tbody a");
  await page.keyboard.press("Enter");
  await failingOutput(page).waitFor({ state: "visible" });
}

async function hostileTextStaysText(page) {
  const hostile = fs.readFileSync("hostile.txt", "utf8").trimEnd();
  await page.locator(".fold summary").first().click();
  assert.equal(await page.locator("pre").first().innerText(), hostile);
  assert.equal(await page.locator("#injected, script, img, link, body meta").count(), 0);
  assert.match(await page.title(), /loopdb$/);
}

/** The content security policy must stop injected markup, in case escaping ever fails. */
async function thePolicyStopsInjectedMarkup(page, events) {
  const stopped = await page.evaluate(
    () =>
      new Promise((resolve) => {
        const directives = new Set();
        document.addEventListener("securitypolicyviolation", (event) => {
          directives.add(event.effectiveDirective);
          if (directives.size === 2) resolve([...directives].sort());
        });
        setTimeout(() => resolve([...directives]), 30_000);
        document.body.insertAdjacentHTML("beforeend", '<img src="fetched.png" onerror="document.title = 1">');
      }),
  );
  assert.deepEqual(stopped, ["img-src", "script-src-attr"]);
  assert.match(await page.title(), /loopdb$/);
  page.removeAllListeners();
  events.length = 0;
}

/** Runs in the page. Contrast is as WCAG defines it. */
function measure() {
  const luminance = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : luminance(colour);
  };
  const contrast = (element) => {
    const both = [luminance(getComputedStyle(element).color), behind(element)];
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  };
  const all = (selector) => [...document.querySelectorAll(selector)];
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeValue?.trim());
  all("details").forEach((details) => (details.open = true));
  return {
    isDark: behind(document.body) < 0.5,
    overflows: document.documentElement.scrollWidth > innerWidth,
    hardToRead: all("body *").filter((it) => hasText(it) && contrast(it) < 4.5).map((it) => it.outerHTML),
    colourAlone: all(".badge").filter((it) => !/[a-z]{4}/.test(it.textContent)).map((it) => it.outerHTML),
    deadLinks: all("a").filter((it) => !document.getElementById(it.hash.slice(1))).map((it) => it.outerHTML),
  };
}

async function readsWellLightAndDarkWideAndNarrow(page) {
  for (const colorScheme of ["light", "dark"]) {
    for (const width of [1200, 360]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await page.reload();
      if (process.env.SCREENSHOTS) {
        const name = `${path.basename(page.url(), ".html")}-${colorScheme}-${width}.png`;
        await page.screenshot({ path: path.join(process.env.SCREENSHOTS, name), fullPage: true });
      }
      const wanted = { isDark: colorScheme === "dark", overflows: false, hardToRead: [], colourAlone: [], deadLinks: [] };
      assert.deepEqual(await page.evaluate(measure), wanted);
    }
  }
}

async function main() {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
  try {
    for (const name of ["issue", "one-run"]) {
      await visit(browser, name, unfoldsByMouse);
      await visit(browser, name, unfoldsByKeyboard);
    }
    await visit(browser, "issue", unfoldsFromTheGrid);
    await visit(browser, "hostile-issue", hostileTextStaysText);
    await visit(browser, "hostile-store", hostileTextStaysText);
    await visit(browser, "empty", thePolicyStopsInjectedMarkup);
    for (const file of fs.readdirSync("pages")) {
      await visit(browser, path.basename(file, ".html"), readsWellLightAndDarkWideAndNarrow);
    }
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
