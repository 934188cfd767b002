// A real Chromium, and what a user does in it.

import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

export function launch(...args) {
  return chromium.launch({
    executablePath:
      process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: [
      ...args,
      // This name counts as plain HTTP, as 127.0.0.1 does not, and no other name is looked up.
      "--host-resolver-rules=MAP plain.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const confirm = (page, verb) => press(page.locator("dialog.narrow"), verb);

export async function choose(page, name, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, name)]);
  await chooser.setFiles(files);
}
