// One person: their faces, and renaming, merging and deleting them.

import { call, here, pathOf } from "./api.js";
import { attempt, button, confirmed, dialog, field, filePicker, form, notify } from "./controls.js";
import { badge, div, fill, h, percent, sentence } from "./dom.js";
import { nameInput, portrait } from "./faces.js";

/** @typedef {import("./api.js").StoredFace} StoredFace */

/**
 * @param {string} name
 * @param {() => unknown} changed called once the dialog closes, if anything was changed
 */
export async function openPerson(name, changed) {
  const [path, faces] = [pathOf("people", name), div("tiles small")];
  let isChanged = false;

  async function loadFaces() {
    /** @type {{faces: StoredFace[]}} */
    const listed = await call("GET", "faces", here({ person: name, limit: 10_000 }));
    fill(faces, ...listed.faces.map((face) => faceTile(face, facesChanged)));
  }

  function facesChanged() {
    isChanged = true;
    return loadFaces();
  }

  /** @param {string} message */
  function finish(message) {
    isChanged = true;
    open.close();
    notify(message);
  }

  /** @param {File[]} photos */
  async function add(photos) {
    for (const photo of photos) {
      /** @type {import("./api.js").Enrolled} */
      const enrolled = await call("POST", "enroll", here({ person: name }), photo).catch((error) => {
        throw new Error(`"${photo.name}": ${error.message}`);
      });
      for (const { message } of enrolled.faces[0].warnings) notify(sentence(message), true);
      await facesChanged();
    }
  }

  const [newName, [into, suggestions]] = [h("input", { value: name, required: true }), nameInput()];
  const rename = async () =>
    finish(`Renamed to ${(await call("PATCH", path, here(), { name: newName.value })).name}.`);
  const merge = async () => {
    if (
      !(await confirmed(
        `Merge ${name} into ${into.value}?`,
        `${into.value} gets all these photos. This cannot be undone.`,
        "Merge",
      ))
    )
      return;
    finish(`Merged into ${(await call("POST", `${path}/merge`, here(), { into: into.value })).name}.`);
  };
  const erase = async () => {
    if (
      !(await confirmed(`Delete ${name}?`, "Their name, photos and templates are erased for good.", "Delete"))
    )
      return;
    await call("DELETE", path, here());
    finish(`${name} was deleted.`);
  };

  await loadFaces();
  const open = dialog(
    name,
    faces,
    form([field("Name", newName)], "Rename", rename),
    form([field("The same person as", into), suggestions], "Merge", merge),
    div(
      "heading",
      filePicker("Add photos", { accept: "image/*", multiple: "" }, add),
      button("Delete person", erase, "danger"),
    ),
  );
  open.addEventListener("close", () => isChanged && attempt(changed));
}

/**
 * @param {StoredFace} face
 * @param {() => unknown} deleted
 * @param {string} [caption]
 */
export function faceTile(face, deleted, caption) {
  const erase = async () => {
    if (!(await confirmed("Delete this photo?", "Its picture and template are erased for good.", "Delete")))
      return;
    await call("DELETE", `faces/${face.id}`);
    await deleted();
  };
  const flaws = face.quality_reasons.map(({ code }) => code.replaceAll("_", " ")).join(", ");
  return div(
    "tile",
    portrait(() => face.id),
    caption !== undefined && h("strong", {}, caption),
    badge(`quality ${percent(Math.round(100 * face.quality) / 100)}`, flaws === "" ? "good" : "warn"),
    flaws !== "" && h("small", {}, flaws),
    button("Delete photo", erase, "quiet"),
  );
}
