// Training, its report, and the collection's models.

import { call, currentCollection, here, pause, refresh, send } from "./api.js";
import { attempt, button, confirmed, field, form, select } from "./controls.js";
import { badge, card, count, div, fill, h, hint, percent, sentence, table, when } from "./dom.js";
import { faceTile } from "./person.js";
import { thresholdCard } from "./threshold.js";

/**
 * @typedef {Record<string, number>} Figures
 * @typedef {{summary: string, before: Figures | null, after: Figures | null, mislabelled: string[]}} Report
 * @typedef {{id: string, kind: string, state: string, activated: boolean, created_at: string,
 *   progress: {stage: string, done: number, total: number}, report: Report | null,
 *   error: {message: string} | null}} Job
 * @typedef {{id: string, active: boolean, origin: string, created_at: string}} Model
 */

/** @type {[string, string][]} */
const METHODS = [
  ["", "Adapt the default model"],
  ["dlbp:alignment=warp", "DLBP: learned binary patterns"],
  ["dtlbp:alignment=warp", "DTLBP: decision-tree patterns"],
  ["mdkfda:input=dlbp,alignment=warp", "MDKFDA on DLBP histograms"],
];
/** @type {[string, string][]} */
const ACTIVATIONS = [
  ["auto", "Only if it is better"],
  ["always", "Always"],
  ["never", "Never"],
];
/** @type {Record<string, string>} */
const FIGURES = {
  rank_1: "Right person ranked first",
  dir: "Right, and above 99 in 100 strangers",
  named: "Enrolled people named",
  strangers_named: "Strangers named",
};

/** @param {AbortSignal} signal */
export async function trainingView(signal) {
  /** @type {[import("./api.js").Collection, {jobs: Job[]}, {models: Model[]}]} */
  const [collection, { jobs }, { models }] = await Promise.all([
    currentCollection(),
    call("GET", "train", here()),
    call("GET", "models", here()),
  ]);
  const running = jobs.findLast(isUnfinished);
  const latest = jobs.find((job) => job.kind === "train" || job.state === "failed");
  const advice = collection.training_advised ? " It has grown enough to gain from training." : "";
  const training = card(
    "Train",
    hint(
      `This collection has ${count(collection.faces, "photo")} of ${count(collection.people, "person", "people")}.${advice} Recognition goes on while a model trains.`,
    ),
    running ? progressOf(running, signal) : starter(),
    !running && latest && (await reportOf(latest)),
  );
  return div(
    "split even",
    div("stack", training, modelsCard(models)),
    div("stack", thresholdCard(collection), patternsCard(collection)),
  );
}

/** @param {Job} job */
function isUnfinished(job) {
  return job.state === "queued" || job.state === "running";
}

function starter() {
  const [method, activate] = [select(METHODS), select(ACTIVATIONS)];
  const methodField = Object.assign(field("Method", method), { className: "wide" });
  const start = () =>
    call("POST", "train", here(), { method: method.value, activate: activate.value }).then(refresh);
  return form([methodField, field("Switch to the new model", activate)], "Start training", start, "primary");
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
function progressOf(job, signal) {
  const [bar, stage] = [h("progress", { ariaLabel: "Progress" }), h("strong", { role: "status" })];
  attempt(async () => {
    for (let now = job; isUnfinished(now); now = await call("GET", `train/${job.id}`)) {
      fill(stage, sentence(now.progress.stage || "waiting to start").replace(/\.$/, "…"));
      Object.assign(bar, { max: Math.max(now.progress.total, 1), value: now.progress.done });
      await pause(400);
      if (signal.aborted) return;
    }
    refresh();
  });
  return div(
    "stack",
    div(
      "heading",
      stage,
      button("Cancel", () => call("DELETE", `train/${job.id}`)),
    ),
    bar,
  );
}

/** @param {Job} job */
async function reportOf({ state, activated, report, error, created_at }) {
  const verdict =
    state === "succeeded"
      ? activated
        ? "Switched to the new model"
        : "Kept the old model"
      : sentence(state).slice(0, -1);
  const { before, after, mislabelled = [] } = report ?? {};
  const rows =
    before && after
      ? Object.entries(FIGURES)
          .filter(([name]) => name in after)
          .map(([name, label]) => [label, percent(before[name]), percent(after[name])])
      : [];
  // Some of the faces may have been deleted since.
  const suspects = await Promise.all(
    mislabelled.slice(0, 24).map((id) => call("GET", `faces/${id}`).catch(() => [])),
  );
  const tiles = suspects.flat().map((face) => faceTile(face, refresh, face.person));
  return div(
    "stack report",
    div("heading", h("h3", {}, when(created_at)), badge(verdict, activated ? "good" : error ? "warn" : "")),
    h("p", {}, report?.summary ?? (error && sentence(error.message))),
    rows.length > 0 && table(["On photos left out of the fit", "Before", "After"], rows),
    tiles.length > 0 && h("h3", {}, "These photos may be mislabelled"),
    tiles.length > 0 && div("tiles small", ...tiles),
  );
}

/** @param {Model[]} models */
function modelsCard(models) {
  const erase = async (/** @type {string} */ id) => {
    if (await confirmed("Delete this model?", "You can no longer go back to it.", "Delete"))
      await call("DELETE", `models/${id}`, here()).then(refresh);
  };
  const actions = (/** @type {string} */ id) =>
    div(
      "row end",
      button("Use", () => call("POST", `models/${id}/activate`, here()).then(refresh), "quiet"),
      button("Delete", () => erase(id), "quiet"),
    );
  const row = (/** @type {Model} */ { id, active, origin, created_at }) => [
    div("", h("code", {}, id), hint(`${origin === "default" ? "built in" : origin}, ${when(created_at)}`)),
    active ? div("row end", badge("Serving", "good")) : actions(id),
  ];
  const rollBack = button("Roll back", () => call("POST", "models/rollback", here()).then(refresh));
  return card("Models", table(["Model", ""], models.map(row)), models.length > 1 && div("row", rollBack));
}

/** @param {import("./api.js").Collection} collection */
function patternsCard({ model }) {
  const figures = div("patterns", hint("Drawing…"));
  attempt(async () => {
    // The service draws these from numbers alone; they hold no user's text.
    const markup = await (await send("GET", `models/${model}/patterns`, here())).text();
    const drawn = new DOMParser().parseFromString(markup, "text/html").querySelectorAll("figure");
    fill(figures, ...(drawn.length > 0 ? drawn : [hint("This model reads pixels, and has no patterns.")]));
  });
  return card(
    "What the model learned",
    hint("Which neighbours each part of the face is compared with, on this collection's mean face."),
    figures,
  );
}
