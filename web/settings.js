// Collections and keys.

import { call, pathOf, refresh, remember, session } from "./api.js";
import { attempt, button, confirmed, dialog, field, form, notify, select } from "./controls.js";
import { card, count, div, h, hint, table, when } from "./dom.js";

/**
 * @typedef {import("./api.js").Collection} Collection
 * @typedef {{id: string, label: string, scope: string, collection: string | null, created_at: string}} Key
 */

const RATES = [0.05, 0.01, 0.001, 0.0001];
/** @type {[string, string][]} */
const SCOPES = [
  ["identify", "Identify only"],
  ["manage", "Also enrol and delete"],
  ["admin", "Everything"],
];

export async function settingsView() {
  /** @type {{collections: Collection[]}} */
  const { collections } = await call("GET", "collections");
  const keys = !session.isTied && keysCard((await call("GET", "keys")).keys, collections);
  return div(
    "stack",
    collectionsCard(collections),
    keys,
    hint("Everything here is also in ", h("a", { href: "docs/" }, "the API"), "."),
  );
}

/** @param {Collection[]} collections */
function collectionsCard(collections) {
  const name = h("input", { required: true });
  const create = async () => {
    remember({ collection: (await call("POST", "collections", {}, { name: name.value })).name });
    refresh();
  };
  return card(
    "Collections",
    hint("Each collection has its own people and its own model."),
    collections.length > 0 &&
      table(["Name", "People", "Photos", "Strangers who may be named", ""], collections.map(collectionRow)),
    !session.isTied && form([field("New collection", name)], "Create", create),
  );
}

/** @param {Collection} collection */
function collectionRow({ name, people, faces, stranger_rate }) {
  const rates = [...new Set([...RATES, stranger_rate])].sort((a, b) => b - a);
  const rate = select(
    rates.map((share) => [String(share), `1 in ${Math.round(1 / share).toLocaleString()}`]),
    String(stranger_rate),
  );
  rate.ariaLabel = `Strangers who may be named in ${name}`;
  rate.onchange = () =>
    attempt(() =>
      call("PATCH", pathOf("collections", name), {}, { stranger_rate: rate.value }).then(() =>
        notify("Saved."),
      ),
    );
  const erase = async () => {
    if (
      !(await confirmed(
        `Delete ${name}?`,
        `Its ${count(people, "person", "people")}, its models and its keys are erased for good.`,
        "Delete",
      ))
    )
      return;
    await call("DELETE", pathOf("collections", name));
    refresh();
  };
  return [
    h("strong", {}, name),
    people.toLocaleString(),
    faces.toLocaleString(),
    rate,
    div("row end", button("Delete", erase, "quiet")),
  ];
}

/**
 * @param {Key[]} keys
 * @param {Collection[]} collections
 */
function keysCard(keys, collections) {
  const names = new Set([session.collection, ...collections.map(({ name }) => name)]);
  const [label, scope] = [h("input", {}), select(SCOPES)];
  const within = select(
    [["", "All collections"], ...[...names].map((name) => /** @type {[string, string]} */ ([name, name]))],
    session.collection,
  );
  const create = async () => {
    const { key } = await call(
      "POST",
      "keys",
      {},
      { label: label.value, scope: scope.value, collection: within.value || null },
    );
    const shown = h("input", { value: key, readOnly: true });
    dialog(
      "Copy the key now",
      hint("It is stored only as a hash, and cannot be shown again."),
      field("New key", shown),
    ).addEventListener("close", refresh);
    shown.select();
  };
  return card(
    "Keys",
    hint("Give each program its own key, with no more rights than it needs."),
    keys.length > 0 && table(["Label", "Scope", "Collection", "Made", ""], keys.map(keyRow)),
    form([field("Label", label), field("May", scope), field("In", within)], "Make a key", create),
  );
}

/** @param {Key} key */
function keyRow({ id, label, scope, collection, created_at }) {
  const revoke = async () => {
    if (await confirmed("Revoke this key?", "Programs that use it are refused from now on.", "Revoke"))
      await call("DELETE", `keys/${id}`).then(refresh);
  };
  return [
    h("strong", {}, label || "No label"),
    scope,
    collection ?? "All",
    when(created_at),
    div("row end", button("Revoke", revoke, "quiet")),
  ];
}
