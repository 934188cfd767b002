// Importing folders of photos.

import { Refusal, call, here } from "./api.js";
import { confirmed, dialog } from "./controls.js";
import { count, fill, h, hint, sentence } from "./dom.js";

/** @typedef {{path: string[], file: File}} Found a file, and its path from the chosen folder down */

/** As many as a browser opens connections to one host. */
const UPLOADS_AT_ONCE = 6;
const LITTER = /^(\..*|thumbs\.db|desktop\.ini|__macosx|@eadir|icon\r)$/i;
/** After one of these, the next photo would fail too. */
const FATAL = ["offline", "unauthorized", "forbidden", "disk_full"];

/**
 * @param {File[]} files
 * @returns {Found[]}
 */
export function chosenFiles(files) {
  return files.map((file) => ({ path: file.webkitRelativePath.split("/"), file }));
}

/** @param {DataTransfer} dropped */
export async function droppedFiles(dropped) {
  const entries = [...dropped.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Found[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ path: entry.fullPath.split("/").slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {Found[][]} */
  const found = [];
  for (;;) {
    // Browsers hand a folder over a hundred entries at a time.
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found.flat();
    found.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

/**
 * Whose each file is. One folder that holds folders is a folder of people; any other is a person's.
 * @param {Found[]} files
 */
function withPeople(files) {
  const kept = files.filter(({ path }) => !path.some((name) => LITTER.test(name)));
  const isOneFolder = new Set(kept.map(({ path }) => path[0])).size === 1;
  const depth = isOneFolder && kept.some(({ path }) => path.length > 2) ? 1 : 0;
  return kept.map((found) => ({ ...found, person: found.path.slice(0, -1).at(depth) }));
}

/**
 * @param {Found[]} files
 * @param {() => unknown} done
 */
export async function importFiles(files, done) {
  const photos = withPeople(files);
  const people = [...new Set(photos.flatMap(({ person }) => person ?? []))].sort();
  if (people.length === 0)
    throw new Error("put each person's photos in a folder named after them, and import that");
  const names = people.slice(0, 8).join(", ") + (people.length > 8 ? " and others" : "");
  if (
    !(await confirmed(
      `Import ${count(people.length, "person", "people")}?`,
      `The folders' names become theirs: ${names}.`,
      "Import",
      "primary",
    ))
  )
    return;

  const [bar, status, notes] = [
    h("progress", { max: photos.length, value: 0, ariaLabel: "Progress" }),
    hint(),
    h("ul", { className: "notes" }),
  ];
  const open = dialog("Importing", bar, status, notes);
  const tally = { enrolled: 0, "already enrolled": 0, skipped: 0 };
  const queue = photos.values();
  const upload = async () => {
    for (const { path, file, person } of queue) {
      if (!open.open) return;
      const note = (/** @type {string} */ message) =>
        notes.append(h("li", {}, h("code", {}, path.join("/")), ` ${sentence(message)}`));
      try {
        if (person === undefined) throw new Refusal("loose", "it is in no person's folder");
        /** @type {import("./api.js").Enrolled} */
        const { faces } = await call("POST", "enroll", here({ person }), file);
        tally[faces[0].already_enrolled ? "already enrolled" : "enrolled"] += 1;
        for (const { message } of faces[0].warnings) note(`enrolled, but ${message}`);
      } catch (error) {
        if (!(error instanceof Refusal) || FATAL.includes(error.code)) throw error;
        tally.skipped += 1;
        note(`skipped: ${error.message}`);
      }
      bar.value += 1;
      fill(
        status,
        Object.entries(tally)
          .map(([what, number]) => `${number} ${what}`)
          .join(", "),
      );
    }
  };
  await Promise.all(Array.from({ length: UPLOADS_AT_ONCE }, upload));
  fill(open.querySelectorAll("h2")[0], "Imported");
  await done();
}
