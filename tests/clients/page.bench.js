// Times the web page from a user's action to its result, for benches/run.
// Usage: page.bench.js ADDRESS KEY identify PHOTO | import FOLDER | people

import { choose, confirm, launch } from "./browser.js";

const [address, key, task, input] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
await page.addInitScript((key) => sessionStorage.setItem("key", key), key);
await page.goto(`http://${address}/`);

/** The seconds from the last click or choice of `action` until a new `selector` shows `text`. */
async function seconds(action, selector, text) {
  await page.evaluate(
    ([selector, text]) => {
      const old = new Set(document.querySelectorAll(selector));
      const isResult = (element) => !old.has(element) && element.textContent.includes(text);
      let began;
      for (const name of ["click", "change"]) addEventListener(name, () => (began = performance.now()), true);
      window.timed = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (![...document.querySelectorAll(selector)].some(isResult)) return;
          observer.disconnect();
          resolve((performance.now() - began) / 1e3);
        });
        observer.observe(document.body, { childList: true, subtree: true });
      });
    },
    [selector, text],
  );
  await action();
  return page.evaluate(() => window.timed);
}

async function best(round) {
  const times = [];
  while (times.length < 5) times.push(await round());
  return Math.min(...times);
}

const follow = (name) => page.getByRole("link", { name, exact: true }).click();
const tasks = {
  identify: () => best(() => seconds(() => choose(page, "Choose a photo", input), ".results", "score")),
  people: () =>
    best(async () => {
      await follow("Recognise");
      await page.getByText("Drop a photo here").waitFor();
      return seconds(() => follow("People"), "button.tile", "");
    }),
  async import() {
    await follow("People");
    await choose(page, "Import a folder", input);
    return seconds(() => confirm(page, "Import"), "dialog h2", "Imported");
  },
};
console.log(JSON.stringify({ seconds: await tasks[task]() }));
await browser.close();
