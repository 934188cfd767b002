// Calls to the service. Every address is relative, so the page works under a path prefix.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{quality: number, quality_reasons: {code: string, advice: string}[]}} Rated
 * @typedef {Rated & {box: Box, eyes: number[][], person: string | null, reason: string | null,
 *   score: number, candidates: {person: string, score: number}[]}} NamedFace
 * @typedef {Rated & {id: string, person: string}} StoredFace
 * @typedef {{id: string, name: string, faces: number}} Person
 * @typedef {{name: string, people: number, faces: number, model: string, stranger_rate: number,
 *   threshold: number, training_advised: boolean}} Collection
 * @typedef {{faces: {already_enrolled: boolean, warnings: {message: string}[]}[], person: string}} Enrolled
 * @typedef {Record<string, string | number | undefined>} Query
 */

/** The key lasts as long as the tab. */
export const session = {
  key: sessionStorage.getItem("key") ?? "",
  collection: sessionStorage.getItem("collection") ?? "default",
  /** @type {"identify" | "manage" | "admin"} */
  scope: "identify",
  isTied: false,
};

/** @param {{key?: string, collection?: string}} changes */
export function remember(changes) {
  Object.assign(session, changes);
  for (const [name, value] of Object.entries(changes)) sessionStorage.setItem(name, value);
}

/** Makes the page load its collections and its current section again. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}

export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const BUSY_RETRIES = 20;

/**
 * @param {string} method
 * @param {string} path
 * @param {Query} [query]
 * @param {Blob | object} [body] a picture, or anything else as JSON
 */
export async function send(method, path, query = {}, body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const address = `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
  const content = body instanceof Blob || body === undefined ? body : JSON.stringify(body);
  for (let tries = 0; ; tries += 1) {
    const response = await fetch(address, {
      method,
      headers: { "x-api-key": session.key },
      body: content,
    }).catch(() => {
      throw new Refusal("offline", "the service cannot be reached; check that it is running");
    });
    if (response.ok) return response;
    if (response.status !== 503 || tries === BUSY_RETRIES) {
      const { error } = await response.json().catch(() => ({}));
      throw new Refusal(
        error?.code ?? "unknown",
        error?.message ?? `the service answered ${response.status}`,
      );
    }
    await pause(1_000);
  }
}

/**
 * As `send`, giving the answer's JSON.
 * @param {Parameters<typeof send>} request
 * @returns {Promise<any>}
 */
export async function call(...request) {
  const response = await send(...request);
  return response.status === 204 ? null : response.json();
}

/**
 * A query about the chosen collection.
 * @param {Query} [query]
 */
export function here(query = {}) {
  return { collection: session.collection, ...query };
}

/**
 * @param {string} list such as "people"
 * @param {string} name
 */
export function pathOf(list, name) {
  return `${list}/${encodeURIComponent(name)}`;
}

/** @returns {Promise<Collection>} */
export function currentCollection() {
  return call("GET", pathOf("collections", session.collection));
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
