// Buttons, forms and dialogs that report their own failures.

import { div, h, sentence } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * Shows a message for a while, above any open dialog.
 * @param {string} message
 * @param {boolean} [isError]
 */
export function notify(message, isError = false) {
  document.querySelector(".toast")?.remove();
  const toast = h(
    "div",
    { className: isError ? "toast error" : "toast", role: isError ? "alert" : "status" },
    message,
  );
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(toast);
  setTimeout(() => toast.remove(), isError ? 12_000 : 5_000);
}

/**
 * Runs an action, showing its failure instead of throwing it.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    notify(sentence(error instanceof Error ? error.message : String(error)), true);
  }
}

/**
 * Ignores presses while the action runs. Disabling the button would take the keyboard's focus away.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 */
async function once(control, action) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  await attempt(action);
  control.ariaBusy = null;
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [className] "primary", "danger", "quiet" or nothing
 */
export function button(label, action, className = "") {
  /** @type {HTMLButtonElement} */
  const control = h("button", { type: "button", className, onclick: () => once(control, action) }, label);
  return control;
}

/**
 * A button that asks for files.
 * @param {string} label
 * @param {Record<string, string>} kind the input's attributes
 * @param {(files: File[]) => unknown} action
 * @param {string} [className]
 */
export function filePicker(label, kind, action, className = "") {
  const input = h("input", { type: "file", hidden: true });
  for (const [name, value] of Object.entries(kind)) input.setAttribute(name, value);
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length > 0) attempt(() => action(files));
  };
  return h(
    "span",
    {},
    button(label, () => input.click(), className),
    input,
  );
}

/**
 * @param {HTMLElement} target
 * @param {(dropped: DataTransfer) => unknown} action
 */
export function acceptDrops(target, action) {
  target.ondragover = (event) => {
    event.preventDefault();
    target.classList.add("dropping");
  };
  target.ondragleave = () => target.classList.remove("dropping");
  target.ondrop = (event) => {
    event.preventDefault();
    target.classList.remove("dropping");
    attempt(() => event.dataTransfer && action(event.dataTransfer));
  };
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", {}, h("span", {}, label), control);
}

/**
 * @param {[string, string][]} options each a value and its label
 * @param {string} [chosen]
 */
export function select(options, chosen) {
  return h(
    "select",
    {},
    ...options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/**
 * Fields in a row with the button that submits them.
 * @param {Child[]} fields
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [className] the button's
 */
export function form(fields, label, action, className = "") {
  const submit = h("button", { className }, label);
  const element = h("form", {}, ...fields, submit);
  element.onsubmit = (event) => {
    event.preventDefault();
    once(submit, action);
  };
  return element;
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function dialog(title, ...children) {
  const element = h("dialog", { ariaLabel: title });
  const heading = div(
    "heading",
    h("h2", {}, title),
    button("Close", () => element.close(), "quiet"),
  );
  element.append(heading, div("stack", ...children));
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Asks before something that cannot be undone.
 * @param {string} question
 * @param {Child} consequence
 * @param {string} verb
 * @param {string} [className] the button's
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb, className = "danger") {
  return new Promise((resolve) => {
    /** @type {HTMLDialogElement} */
    const asking = dialog(
      question,
      h("div", {}, consequence),
      div(
        "row",
        button(verb, () => asking.close("yes"), className),
      ),
    );
    asking.classList.add("narrow");
    asking.addEventListener("close", () => resolve(asking.returnValue === "yes"));
  });
}
