// Building the page. Text only ever becomes text nodes, so no name can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function div(className, ...children) {
  return h("div", { className }, ...children);
}

/**
 * Replaces an element's children, leaving out those that are false or missing.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return parent;
}

/** @param {...Child} children */
export function hint(...children) {
  return h("p", { className: "hint" }, ...children);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return h("section", { className: "card" }, h("h2", {}, title), ...children);
}

/**
 * @param {string} text
 * @param {string} [tone] "good", "warn" or nothing
 */
export function badge(text, tone = "") {
  return h("span", { className: `badge ${tone}` }, text);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell))));
  return div("scroll", h("table", {}, h("thead", {}, head), h("tbody", {}, ...body)));
}

/**
 * @param {number} number
 * @param {string} one
 * @param {string} [many]
 */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

/** @param {number} share */
export function percent(share) {
  return `${Number((100 * share).toFixed(1))}%`;
}

/** @param {string} time */
export function when(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * The service's messages start in lower case, to follow "error:".
 * @param {string} text
 */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}
