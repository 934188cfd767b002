// What several sections show of enrolled people.

import { call, here, send } from "./api.js";
import { div, fill, h } from "./dom.js";

/** @type {WeakMap<Element, () => void>} */
const loaders = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      loaders.get(target)?.();
    }
  },
  { rootMargin: "300px" },
);

/**
 * A face's picture, fetched when it comes into view. An `img` cannot send the key by itself.
 * @param {() => Promise<string | undefined> | string} faceId
 */
export function portrait(faceId) {
  const frame = div("portrait");
  const load = async () => {
    const id = await faceId();
    if (id === undefined) return fill(frame, "No photo");
    const image = h("img", {
      alt: "",
      src: URL.createObjectURL(await (await send("GET", `faces/${id}/picture`)).blob()),
    });
    image.onload = () => URL.revokeObjectURL(image.src);
    return fill(frame, image);
  };
  loaders.set(frame, () => load().catch(() => fill(frame, "No picture")));
  watcher.observe(frame);
  return frame;
}

let lists = 0;

/**
 * A box for a name, and the list from which it suggests enrolled people.
 * @returns {[HTMLInputElement, HTMLDataListElement]}
 */
export function nameInput() {
  const suggestions = h("datalist", { id: `names-${(lists += 1)}` });
  const input = h("input", { required: true, autocomplete: "off" });
  input.setAttribute("list", suggestions.id);
  input.oninput = async () => {
    // Suggestions are a convenience, so their failure is not worth a message.
    /** @type {{people: import("./api.js").Person[]}} */
    const { people } = await call("GET", "people", here({ search: input.value, limit: 8 })).catch(() => ({
      people: [],
    }));
    fill(suggestions, ...people.map(({ name }) => h("option", { value: name })));
  };
  return [input, suggestions];
}
