// Choosing the threshold against the collection's own scores.

import { call, pathOf, session } from "./api.js";
import { attempt, button, field, notify } from "./controls.js";
import { card, div, fill, h, hint, percent } from "./dom.js";

const BINS = 40;

/** @param {import("./api.js").Collection} collection */
export function thresholdCard({ threshold }) {
  const [path, body] = [pathOf("collections", session.collection), div("stack", hint("Scoring…"))];
  attempt(async () => {
    /** @type {{matches: number[], strangers: number[]}} */
    const { matches, strangers } = await call("GET", `${path}/scores`);
    const [line, effect] = [div("line"), h("p", { role: "status" })];
    const slider = h("input", { type: "range", min: "0", max: "1", step: "0.01" });
    slider.value = String(threshold);
    const passing = (/** @type {number[]} */ scores) =>
      percent(scores.filter((score) => score >= slider.valueAsNumber).length / scores.length);
    const update = () => {
      line.style.left = percent(slider.valueAsNumber);
      const known = matches.length > 0 && strangers.length > 0;
      const outcome = known
        ? `${passing(matches)} of matches and ${passing(strangers)} of strangers are named.`
        : "enrol two people with two photos each to see the effect.";
      fill(effect, h("strong", {}, `At ${slider.valueAsNumber.toFixed(2)}: `), outcome);
    };
    slider.oninput = update;
    update();
    const save = async () => {
      await call("PATCH", path, {}, { threshold: slider.valueAsNumber });
      notify(`The threshold is now ${slider.value}.`);
    };
    const plot = div("plot", histogram(strangers, "strangers"), histogram(matches, "matches"), line);
    Object.assign(plot, { role: "img", ariaLabel: "How the scores of matches and of strangers are spread" });
    const legend = div(
      "row legend",
      h("span", { className: "strangers" }, "Strangers"),
      h("span", { className: "matches" }, "Matches"),
    );
    const axis = div("heading hint", ...["0", "0.5", "1"].map((tick) => h("span", {}, tick)));
    fill(
      body,
      legend,
      div("", plot, axis),
      field("Lowest score that is named", slider),
      div("heading", effect, button("Save", save)),
    );
  });
  const method =
    "Each photo is scored against the others as a match, and with its person left out as a stranger. Photos that the model was trained on score better than new ones will.";
  return card("Threshold", hint(method), body);
}

/**
 * @param {number[]} scores
 * @param {string} kind
 */
function histogram(scores, kind) {
  const counts = Array.from({ length: BINS }, () => 0);
  for (const score of scores) counts[Math.min(Math.floor(score * BINS), BINS - 1)] += 1;
  const tallest = Math.max(1, ...counts);
  const bar = (/** @type {number} */ number) => {
    const element = div("");
    // The square root keeps the few scores near the line visible beside the crowd at either end.
    element.style.height = percent(Math.sqrt(number / tallest));
    return element;
  };
  return div(`bars ${kind}`, ...counts.map(bar));
}
