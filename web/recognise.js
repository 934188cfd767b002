// Recognising a photo or the camera's view, and enrolling a face from the result.

import { call, currentCollection, here, pause, session } from "./api.js";
import { frameOf, startCamera } from "./camera.js";
import { acceptDrops, attempt, button, field, filePicker, form, notify } from "./controls.js";
import { badge, card, count, div, fill, h, hint, sentence } from "./dom.js";
import { nameInput } from "./faces.js";

/** @typedef {import("./api.js").NamedFace} NamedFace */

/** @type {Record<string, string>} */
const REASONS = {
  stranger: "Not like anyone enrolled.",
  ambiguous: "About as like two people, so not named.",
  poor_quality: "Too poor a picture to tell.",
  empty_collection: "Nobody is enrolled yet.",
};
const LIVE_PAUSE = 250;

/** @param {AbortSignal} signal */
export async function recogniseView(signal) {
  const isEmpty = session.scope !== "identify" && (await currentCollection()).faces === 0;
  const [stage, controls, results] = [
    div("stage", invitation()),
    div("row"),
    div("stack", isEmpty ? firstSteps() : idle()),
  ];
  results.ariaLive = "polite";
  /** Aborted when another picture takes the stage. */
  let turn = new AbortController();
  const nextTurn = () => {
    turn.abort();
    turn = new AbortController();
    return AbortSignal.any([signal, turn.signal]);
  };
  const offerSources = () =>
    fill(
      controls,
      filePicker("Choose a photo", { accept: "image/*" }, ([photo]) => showPhoto(photo), "primary"),
      button("Use the camera", goLive),
    );

  /** @param {Blob} photo */
  async function showPhoto(photo) {
    const mine = nextTurn();
    offerSources();
    const image = h("img", { src: URL.createObjectURL(photo), alt: "The photo" });
    const [faces, isShown] = await Promise.all([
      identify(photo),
      image.decode().then(
        () => true,
        () => false,
      ),
    ])
      .catch((error) => {
        fill(stage, invitation());
        fill(results, idle());
        throw error;
      })
      .finally(() => URL.revokeObjectURL(image.src));
    if (mine.aborted) return;
    fill(
      stage,
      isShown
        ? frame(
            image,
            image.naturalWidth / image.naturalHeight,
            ...boxes(faces, image.naturalWidth, image.naturalHeight),
          )
        : hint("This browser cannot show this kind of picture."),
    );
    const enrol = (/** @type {NamedFace} */ face) =>
      session.scope !== "identify" && enrolment(face, photo, () => showPhoto(photo));
    fill(results, listed(faces, enrol));
  }

  async function goLive() {
    const mine = nextTurn();
    const video = await startCamera(mine).catch((error) => {
      const capture = filePicker(
        "Take a photo with this device",
        { accept: "image/*", capture: "user" },
        ([photo]) => showPhoto(photo),
      );
      fill(stage, div("invitation", h("p", { role: "alert" }, error.message), capture));
    });
    if (!video || mine.aborted) return;
    const overlay = div("");
    const keep = button("Take the photo", async () => showPhoto(await frameOf(video)), "primary");
    fill(stage, frame(video, video.videoWidth / video.videoHeight, overlay));
    fill(controls, keep, button("Stop the camera", stop));
    keep.focus();
    attempt(async () => {
      while (!mine.aborted) {
        const faces = await identify(await frameOf(video));
        if (mine.aborted) return;
        fill(overlay, ...boxes(faces, video.videoWidth, video.videoHeight));
        fill(
          results,
          listed(faces, () => session.scope !== "identify" && hint("Take the photo to enrol this face.")),
        );
        await pause(LIVE_PAUSE);
      }
    });
  }

  function stop() {
    nextTurn();
    offerSources();
    fill(stage, invitation());
    fill(results, idle());
  }

  offerSources();
  acceptDrops(stage, ({ files }) => files.length > 0 && showPhoto(files[0]));
  return div("split", div("stack", stage, controls), results);
}

/**
 * Left to right, as they are seen.
 * @param {Blob} photo
 */
async function identify(photo) {
  /** @type {{faces: NamedFace[]}} */
  const { faces } = await call("POST", "identify", here(), photo);
  return faces.sort((a, b) => a.box.x - b.box.x);
}

/**
 * The picture, as large as fits, under its boxes.
 * @param {HTMLElement} picture
 * @param {number} shape its width over its height
 * @param {...HTMLElement} overlays
 */
function frame(picture, shape, ...overlays) {
  const element = div("frame", picture, ...overlays);
  element.style.width = `min(100%, ${64 * shape}vh)`;
  return element;
}

function invitation() {
  return div(
    "invitation",
    h("strong", {}, "Drop a photo here"),
    hint("It is compared with the enrolled people, and not stored."),
  );
}

function idle() {
  return card("Faces", hint("The names and scores of the faces in a photo appear here."));
}

function firstSteps() {
  const steps = [
    "Drop a clear photo of someone, or use the camera.",
    "Type their name under their face to enrol it.",
    "Try another photo of them. Three to five each give the best results.",
  ];
  return card("Enrol your first person", h("ol", {}, ...steps.map((step) => h("li", {}, step))));
}

/**
 * @param {NamedFace[]} faces
 * @param {number} width
 * @param {number} height
 */
function boxes(faces, width, height) {
  return faces.map(({ box, person }, index) => {
    const outline = div(
      person === null ? "box" : "box named",
      h("span", {}, `${index + 1} · ${person ?? "Unknown"}`),
    );
    const [left, top, across, down] = [
      box.x / width,
      box.y / height,
      box.width / width,
      box.height / height,
    ].map((share) => `${100 * share}%`);
    Object.assign(outline.style, { left, top, width: across, height: down });
    return outline;
  });
}

/**
 * @param {NamedFace[]} faces
 * @param {(face: NamedFace) => import("./dom.js").Child} offer what can be done about an unknown face
 */
function listed(faces, offer) {
  if (faces.length === 0)
    return card(
      "No face found",
      hint("Try a photo in which the face is larger and turned towards the camera."),
    );
  const entry = (/** @type {NamedFace} */ face, /** @type {number} */ index) => {
    const nearest = face.candidates.filter(({ person }) => person !== face.person).slice(0, 2);
    return h(
      "li",
      {},
      div(
        "heading",
        h("strong", {}, `${index + 1} · ${face.person ?? "Unknown"}`),
        face.reason !== "empty_collection" &&
          badge(`score ${face.score.toFixed(2)}`, face.person === null ? "warn" : "good"),
      ),
      face.reason !== null && hint(REASONS[face.reason]),
      ...face.quality_reasons.map(({ advice }) => hint(sentence(advice))),
      nearest.length > 0 &&
        hint(
          `${face.person === null ? "Nearest" : "Next"}: ${nearest.map(({ person, score }) => `${person} ${score.toFixed(2)}`).join(", ")}`,
        ),
      face.person === null && offer(face),
    );
  };
  return card(count(faces.length, "face"), h("ul", { className: "results" }, ...faces.map(entry)));
}

/**
 * @param {NamedFace} face
 * @param {Blob} photo
 * @param {() => unknown} then
 */
function enrolment(face, photo, then) {
  const [name, suggestions] = nameInput();
  const enrol = async () => {
    /** @type {import("./api.js").Enrolled} */
    const { person, faces } = await call(
      "POST",
      "enroll",
      here({ person: name.value, eyes: face.eyes.join() }),
      photo,
    );
    const warnings = faces[0].warnings.map(({ message }) => sentence(message));
    notify([`Enrolled as ${person}.`, ...warnings].join(" "), warnings.length > 0);
    await then();
  };
  return form([field("Who is this?", name), suggestions], "Enrol", enrol);
}
