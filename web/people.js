// The list of people. It is searched and paged by the service, so its size does not matter.

import { call, here } from "./api.js";
import { acceptDrops, attempt, button, filePicker } from "./controls.js";
import { count, div, fill, h, hint } from "./dom.js";
import { portrait } from "./faces.js";
import { chosenFiles, droppedFiles, importFiles } from "./import.js";
import { openPerson } from "./person.js";

const PAGE = 60;

export async function peopleView() {
  const search = h("input", { type: "search", placeholder: "Search by name", ariaLabel: "Search by name" });
  const [total, grid, footer] = [hint(), div("tiles"), div("row centred")];
  total.role = "status";
  let latest = 0;

  /** @param {string} [after] where to go on from; without it, the list starts again */
  async function load(after) {
    const mine = (latest += 1);
    /** @type {{people: import("./api.js").Person[], total: number, next: string | null}} */
    const page = await call("GET", "people", here({ search: search.value, limit: PAGE, after }));
    if (mine !== latest) return;
    const tiles = page.people.map((person) => tile(person, () => load()));
    if (after === undefined) fill(grid);
    grid.append(...tiles);
    if (after !== undefined) tiles[0]?.focus();
    const { next } = page;
    fill(total, count(page.total, "person", "people"));
    fill(
      footer,
      next !== null && button("Show more", () => load(next)),
      page.total === 0 && nobody(search.value),
    );
  }

  search.oninput = () => attempt(load);
  const picker = filePicker("Import a folder", { webkitdirectory: "" }, (files) =>
    importFiles(chosenFiles(files), load),
  );
  const view = div("stack tall", div("toolbar", search, total, picker), grid, footer);
  acceptDrops(view, async (dropped) => importFiles(await droppedFiles(dropped), load));
  await load();
  return view;
}

/** @param {string} search */
function nobody(search) {
  if (search !== "") return hint("Nobody's name matches.");
  const enrol = h("a", { href: "#recognise" }, "enrol someone from a photo");
  return div(
    "stage",
    div(
      "invitation",
      h("strong", {}, "Nobody is enrolled yet"),
      hint("Drop a folder here that holds a folder of photos for each person, or ", enrol, "."),
    ),
  );
}

/**
 * @param {import("./api.js").Person} person
 * @param {() => unknown} changed
 */
function tile(person, changed) {
  const firstFace = async () =>
    (await call("GET", "faces", here({ person: person.name, limit: 1 }))).faces[0]?.id;
  const open = button("", () => openPerson(person.name, changed), "tile");
  return fill(
    open,
    portrait(firstFace),
    h("strong", { title: person.name }, person.name),
    h("small", {}, count(person.faces, "photo")),
  );
}
