// Enrols two photos and identifies a third. Run it from the project's folder.

import { readFile } from "node:fs/promises";

const url = process.env.LINEAMENT_URL ?? "http://127.0.0.1:8080";
const key = process.env.LINEAMENT_API_KEY ?? (await readFile("data/admin.key", "utf8")).trim();

/**
 * @param {string} call
 * @param {string} photo
 * @param {Record<string, string>} [options]
 */
async function post(call, photo, options = {}) {
  const response = await fetch(`${url}/${call}?${new URLSearchParams(options)}`, {
    method: "POST",
    headers: { "x-api-key": key },
    body: await readFile(photo),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

for (const photo of ["samples/a/1.jpg", "samples/a/2.jpg"]) {
  await post("enroll", photo, { person: "Sample A" });
}
for (const face of (await post("identify", "samples/a/4.jpg")).faces) {
  console.log(face.person ?? face.reason, face.score);
}
