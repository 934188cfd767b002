// Runs the built binary on a data folder of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export function sample(name) {
  return join(root, "samples", `${name}.jpg`);
}

/** Starts a service that stops when the test ends. */
export async function startService(test) {
  const data = mkdtempSync(join(tmpdir(), "lineament-"));
  const child = spawn(
    join(root, "target/debug/lineament"),
    ["serve", "--data", data, "--listen", "127.0.0.1:0"],
    { stdio: ["ignore", "pipe", "ignore"] },
  );
  test.after(async () => {
    child.kill("SIGKILL");
    await once(child, "exit");
    rmSync(data, { recursive: true });
  });
  for await (const link of createInterface({ input: child.stdout })) {
    if (!link.startsWith("http")) continue;
    const [url, key] = [new URL(link).origin, readFileSync(join(data, "admin.key"), "utf8").trim()];
    const call = async (method, path, body) => {
      const response = await fetch(url + path, {
        method,
        headers: { "x-api-key": key },
        body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
      });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    };
    const enrol = (person, name) =>
      call("POST", `/enroll?person=${encodeURIComponent(person)}`, readFileSync(sample(name)));
    return { link, url, key, data, call, enrol };
  }
  throw new Error("the service did not start; run cargo build first");
}
