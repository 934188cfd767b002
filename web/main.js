// Signing in, the header, and which section is shown.

import { Refusal, call, refresh, remember, session } from "./api.js";
import { attempt, button, field, form, select } from "./controls.js";
import { card, div, fill, h, hint } from "./dom.js";
import { peopleView } from "./people.js";
import { recogniseView } from "./recognise.js";
import { settingsView } from "./settings.js";
import { trainingView } from "./training.js";

const SCOPES = ["identify", "manage", "admin"];
const SECTIONS = [
  { title: "Recognise", scope: "identify", view: recogniseView },
  { title: "People", scope: "manage", view: peopleView },
  { title: "Training", scope: "admin", view: trainingView },
  { title: "Settings", scope: "admin", view: settingsView },
];

const [main, nav, account] = ["main", "nav", "#account"].map((query) => document.querySelectorAll(query)[0]);
/** Aborted when the section is left, which stops its camera and its polling. */
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  await redeemLink();
  if (!(await isSignedIn())) return showSignIn();

  const open = SECTIONS.filter(({ scope }) => SCOPES.indexOf(scope) <= SCOPES.indexOf(session.scope));
  const current = open.find(({ title }) => location.hash === `#${title.toLowerCase()}`) ?? open[0];
  const link = (/** @type {{title: string}} */ { title }) =>
    h("a", { href: `#${title.toLowerCase()}`, ariaCurrent: title === current.title ? "page" : null }, title);
  const chooser = session.scope !== "identify" && (await collectionChooser());
  const view = await current.view(signal);
  if (signal.aborted) return;
  const hadFocus = nav.contains(document.activeElement);
  fill(nav, ...open.map(link));
  fill(account, chooser, button("Sign out", signOut, "quiet"));
  fill(main, h("h1", { className: "unseen" }, current.title), view);
  if (hadFocus) nav.querySelectorAll("a")[open.indexOf(current)].focus();
  document.title = `${current.title} · Lineament`;
}

/** The token is in the fragment, which no server or proxy is sent. */
async function redeemLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname);
  await attempt(async () => remember({ key: (await call("POST", "session", {}, { token })).key }));
}

async function isSignedIn() {
  if (session.key === "") return false;
  try {
    const { scope, collection } = await call("GET", "session");
    Object.assign(session, {
      scope,
      isTied: collection !== null,
      collection: collection ?? session.collection,
    });
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.code === "unauthorized") return false;
    throw error;
  }
}

function showSignIn() {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const signIn = async () => {
    remember({ key: key.value.trim() });
    await call("GET", "session");
    refresh();
  };
  const where = hint(
    "The admin key is in the file ",
    h("code", {}, "admin.key"),
    " in the service's data folder.",
  );
  fill(nav);
  fill(account);
  fill(main, div("sign-in", card("Sign in", form([field("Key", key)], "Sign in", signIn, "primary"), where)));
  key.focus();
}

async function signOut() {
  await attempt(() => call("DELETE", "session"));
  remember({ key: "", collection: "default" });
  refresh();
}

async function collectionChooser() {
  /** @type {{collections: import("./api.js").Collection[]}} */
  const { collections } = await call("GET", "collections");
  const names = collections.map(({ name }) => name);
  if (!session.isTied && !names.some((name) => name.toLowerCase() === "default")) names.unshift("default");
  if (!names.includes(session.collection)) remember({ collection: names[0] });
  const chooser = select(
    names.map((name) => [name, name]),
    session.collection,
  );
  chooser.ariaLabel = "Collection";
  chooser.onchange = () => {
    remember({ collection: chooser.value });
    refresh();
  };
  return chooser;
}

for (const event of ["hashchange", "refresh"]) addEventListener(event, () => attempt(show));
// A photo dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
attempt(show);
