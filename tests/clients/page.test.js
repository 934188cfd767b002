// The web page in a real Chromium. Set SCREENSHOTS to a folder to keep pictures of it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test, { after } from "node:test";

import { choose, confirm, launch, press } from "./browser.js";
import { root, sample, startService } from "./service.js";

const scratch = mkdtempSync(join(tmpdir(), "lineament-page-"));
// Chromium plays a JPEG as a video of one frame.
copyFileSync(sample("group"), join(scratch, "camera.mjpeg"));
const browser = await launch(
  "--use-fake-ui-for-media-stream",
  "--use-fake-device-for-media-stream",
  `--use-file-for-fake-video-capture=${join(scratch, "camera.mjpeg")}`,
);
after(() => browser.close());

/** Opens a page that fails the test on any script error, policy violation or outside request. */
async function open(t, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 }, ...options });
  const problems = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && problems.push(message.text()),
  );
  page.on(
    "request",
    (sent) =>
      /^http/.test(sent.url()) &&
      new URL(sent.url()).host !== new URL(address).host &&
      problems.push(sent.url()),
  );
  t.after(() => page.close().then(() => assert.deepEqual(problems, [])));
  await page.goto(address);
  return page;
}

async function withPeople(t, faces) {
  const service = await startService(t);
  for (const face of faces)
    for (const number of [1, 2, 3]) await service.enrol(`Sample ${face.toUpperCase()}`, `${face}/${number}`);
  return service;
}

const see = (scope, text) => scope.getByText(text).first().waitFor();

async function shoot(page, name) {
  if (!process.env.SCREENSHOTS) return;
  await page.waitForLoadState("networkidle");
  await page.waitForTimeout(500);
  await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

test("a new user follows the link, enrols a face by keyboard, and a name stays text", async (t) => {
  const service = await startService(t);
  const page = await open(t, service.link);
  await see(page, "Enrol your first person");
  assert.ok(!page.url().includes("token"));
  await shoot(page, "empty");

  const name = "<img src=x onerror=alert(1)>";
  await choose(page, "Choose a photo", sample("a/1"));
  await page.getByLabel("Who is this?").fill(name);
  await page.keyboard.press("Enter");
  await see(page.locator(".box.named"), name);
  await page.getByRole("link", { name: "People" }).focus();
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name }).focus();
  await page.keyboard.press("Enter");
  await see(page.locator("dialog"), "quality");
  assert.equal(await page.locator('img[src="x"]').count(), 0);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });

  const second = await open(t, service.link);
  await see(second, "This link has been used");
  await second.getByLabel("Key").fill("wrong");
  await press(second, "Sign in");
  await see(second, "The key is wrong");
  await shoot(second, "sign-in");
  await second.getByLabel("Key").fill((await service.call("POST", "/keys", { scope: "identify" })).key);
  await press(second, "Sign in");
  await see(second, "Drop a photo here");
  assert.deepEqual(await second.locator("nav a").allTextContents(), ["Recognise"]);
});

test("a dropped photo gets its boxes, names and scores, and an error is in plain words", async (t) => {
  const page = await open(t, (await withPeople(t, "ab")).link);
  const drop = async (bytes) => {
    const dataTransfer = await page.evaluateHandle(
      (content) => {
        const dropped = new DataTransfer();
        dropped.items.add(new File([new Uint8Array(content)], "photo.jpg"));
        return dropped;
      },
      [...bytes],
    );
    await page.locator(".stage").dispatchEvent("drop", { dataTransfer });
  };
  await drop(readFileSync(sample("group")));
  await see(page, "3 faces");
  assert.deepEqual(await page.locator(".box").allTextContents(), [
    "1 · Sample A",
    "2 · Sample B",
    "3 · Unknown",
  ]);
  const [frame, middle] = await Promise.all(
    [page.locator(".frame"), page.locator(".box").nth(1)].map((part) => part.boundingBox()),
  );
  assert.ok(Math.abs(middle.x + middle.width / 2 - (frame.x + frame.width / 2)) < frame.width / 25);
  await shoot(page, "recognise");
  await page.getByLabel("Who is this?").fill("Sample C");
  await press(page, "Enrol");
  await see(page.locator(".box.named"), "3 · Sample C");
  await drop(Buffer.from("not a photo"));
  await see(page.getByRole("alert"), "not a picture that can be read");
});

test("the webcam names faces live, and its photo enrols one", async (t) => {
  const page = await open(t, (await withPeople(t, "ab")).link);
  await press(page, "Use the camera");
  await see(page.locator(".box.named"), "Sample B");
  const track = await page.locator("video").evaluateHandle((video) => video.srcObject.getTracks()[0]);
  await press(page, "Take the photo");
  await page.getByLabel("Who is this?").fill("Sample C");
  await press(page, "Enrol");
  await see(page.locator(".box.named"), "Sample C");
  assert.equal(await track.evaluate(({ readyState }) => readyState), "ended");
});

test("on a phone, in the dark, over plain HTTP and under a path prefix", async (t) => {
  const service = await withPeople(t, "abc");
  const proxy = createServer((asked, answer) => {
    if (!asked.url.startsWith("/faces-app/")) return answer.writeHead(404).end();
    const passed = request(service.url + asked.url.slice("/faces-app".length), {
      method: asked.method,
      headers: asked.headers,
    });
    asked.pipe(
      passed
        .on("response", (got) => got.pipe(answer.writeHead(got.statusCode, got.headers)))
        .on("error", () => answer.destroy()),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close().closeAllConnections());
  const base = `http://plain.test:${proxy.address().port}/faces-app/`;
  const page = await open(t, base + new URL(service.link).hash, {
    viewport: { width: 360, height: 740 },
    colorScheme: "dark",
  });

  await press(page, "Use the camera");
  await see(page, "this page is on plain HTTP");
  assert.equal(await page.locator("input[capture]").count(), 1);
  await choose(page, "Take a photo with this device", sample("a/4"));
  for (const [section, text] of [
    ["Recognise", "1 · Sample A"],
    ["People", "3 people"],
    ["Training", "of matches"],
    ["Settings", "Make a key"],
  ]) {
    if (section !== "Recognise") await page.getByRole("link", { name: section }).click();
    await see(page, text);
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `${section} is wider than the phone`,
    );
    await shoot(page, `phone-${section.toLowerCase()}`);
  }
  await page.goto(`${base}docs`);
  await see(page, "Name the faces in a picture");
});

test("people are imported, searched, renamed, merged and deleted", async (t) => {
  const service = await startService(t);
  const folder = join(scratch, "people");
  for (const face of "abcde")
    cpSync(join(root, "samples", face), join(folder, `Sample ${face.toUpperCase()}`), { recursive: true });
  writeFileSync(join(folder, "Sample A", "notes.txt"), "not a photo");
  writeFileSync(join(folder, "Sample A", ".DS_Store"), "litter");
  const page = await open(t, service.link);
  await page.getByRole("link", { name: "People" }).click();
  await see(page, "Nobody is enrolled yet");
  await choose(page, "Import a folder", folder);
  await confirm(page, "Import");
  await see(page, "20 enrolled, 0 already enrolled, 1 skipped");
  await see(page, "notes.txt");
  await press(page, "Close");
  await page.locator(".tile img").nth(4).waitFor();
  await shoot(page, "people");

  const person = (name) => page.locator("button.tile", { hasText: name });
  await person("Sample A").click();
  await page.locator("dialog img").nth(3).waitFor();
  await shoot(page, "person");
  await press(page.locator("dialog .tile").first(), "Delete photo");
  await confirm(page, "Delete");
  await page.locator("dialog .tile").nth(3).waitFor({ state: "detached" });
  await page.getByLabel("Name", { exact: true }).fill("a/#? Zoë");
  await press(page, "Rename");
  await person("Sample B").click();
  await page.getByLabel("The same person as").fill("a/#? zoë");
  await press(page, "Merge");
  await confirm(page, "Merge");
  await see(person("Zoë"), "7 photos");
  await person("Sample C").click();
  await press(page, "Delete person");
  await confirm(page, "Delete");
  await see(page, "3 people");
  await page.getByLabel("Search by name").fill("ZOË");
  await see(page, "1 person");
});

test("ten thousand people are paged and searched", async (t) => {
  const service = await startService(t);
  const numbers = Array.from({ length: 10_000 }, (_, number) => number).values();
  const add = async () => {
    for (const number of numbers)
      await service.call("POST", "/people", { name: `Person ${String(number).padStart(5, "0")}` });
  };
  await Promise.all([add(), add()]);
  const page = await open(t, service.link);
  await page.getByRole("link", { name: "People" }).click();
  await see(page, "10,000 people");
  await press(page, "Show more");
  await see(page, "Person 00119");
  assert.equal(await page.locator(".tile").count(), 120);
  await page.getByLabel("Search by name").fill("9876");
  await see(page, "Person 09876");
});

test("a model is trained and rolled back, and a threshold is chosen", async (t) => {
  const service = await withPeople(t, "abcde");
  const [page, first] = [
    await open(t, service.link),
    (await service.call("GET", "/collections/default")).model,
  ];
  await page.getByRole("link", { name: "Training" }).click();
  await page.getByLabel("Method").selectOption({ label: "DLBP: learned binary patterns" });
  await page.getByLabel("Switch to the new model").selectOption("always");
  await press(page, "Start training");
  await see(page, "Learning patterns");
  await see(page, "Switched to the new model");
  await see(page, "Right person ranked first");
  await see(page, "Cell weights");
  await page.getByLabel("Lowest score that is named").fill("0.62");
  await see(page, "At 0.62");
  await shoot(page, "training");
  await press(page, "Save");
  await see(page, "The threshold is now 0.62");
  await press(page, "Roll back");
  await see(page.getByRole("row", { name: first }), "Serving");
  const { model, threshold } = await service.call("GET", "/collections/default");
  assert.deepEqual([model, threshold], [first, 0.62]);
});

test("collections and keys are managed", async (t) => {
  const service = await withPeople(t, "a");
  const page = await open(t, service.link);
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("New collection").fill("Front door");
  await press(page, "Create");
  await page.getByLabel("Strangers who may be named in Front door").selectOption({ label: "1 in 1,000" });
  await see(page, "Saved.");
  await page.getByLabel("Label").fill("Doorbell");
  await press(page, "Make a key");
  const headers = { "x-api-key": await page.getByLabel("New key").inputValue() };
  const rights = () => fetch(`${service.url}/session`, { headers });
  assert.deepEqual(await (await rights()).json(), { scope: "identify", collection: "Front door" });
  assert.equal((await service.call("GET", "/collections/front%20door")).stranger_rate, 0.001);
  await press(page, "Close");
  await see(page, "Doorbell");
  await shoot(page, "settings");
  await press(page, "Revoke");
  await confirm(page, "Revoke");
  await page.getByText("Doorbell").waitFor({ state: "detached" });
  assert.equal((await rights()).status, 401);
  await press(page.getByRole("row", { name: "Front door" }), "Delete");
  await confirm(page, "Delete");
  await page.getByRole("row", { name: "Front door" }).waitFor({ state: "detached" });
  await press(page, "Sign out");
  await page.getByLabel("Key").waitFor();
});
