// The webcam.

import { h } from "./dom.js";

/** @type {Record<string, string>} */
const FAILURES = {
  NotAllowedError: "The browser was told not to share the camera. Allow it in this site's settings.",
  NotFoundError: "No camera was found on this device.",
  NotReadableError: "Another program is using the camera.",
};

/**
 * Starts the camera, until `signal` is aborted. A failure's message says why in plain words.
 * @param {AbortSignal} signal
 */
export async function startCamera(signal) {
  if (!isSecureContext) {
    throw new Error(
      "Browsers share a live camera only with pages on HTTPS or localhost, and this page is on plain HTTP.",
    );
  }
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { width: { ideal: 1280 } } })
    .catch((error) => {
      throw new Error(FAILURES[error.name] ?? "The camera could not be started.");
    });
  const stop = () => stream.getTracks().forEach((track) => track.stop());
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const video = h("video", {
    srcObject: stream,
    muted: true,
    playsInline: true,
    ariaLabel: "The camera's view",
  });
  if (!signal.aborted) await video.play();
  return video;
}

/**
 * @param {HTMLVideoElement} video
 * @returns {Promise<Blob>}
 */
export function frameOf(video) {
  const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d")?.drawImage(video, 0, 0);
  return new Promise((resolve, reject) => {
    canvas.toBlob(
      (frame) => (frame ? resolve(frame) : reject(new Error("the camera gave no picture"))),
      "image/jpeg",
      0.92,
    );
  });
}
