import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import test from "node:test";

import { CompreFace } from "@exadel/compreface-js-sdk";

import { sample as fullPath, startService } from "./service.js";

// The SDK takes a string for a path only if it starts with a dot.
const sample = (name) => `./${relative(".", fullPath(name))}`;

test("CompreFace's own SDK makes a full round", async (t) => {
  const service = await startService(t);
  const { key } = await service.call("POST", "/keys", { scope: "manage", collection: "home" });
  const sdk = new CompreFace("http://127.0.0.1", new URL(service.url).port);
  const recognition = sdk.initFaceRecognitionService(key);
  // The SDK appends to one URL for as long as an object lives, so each call takes a new one.
  const [faces, subjects] = [() => recognition.getFaceCollection(), () => recognition.getSubjects()];

  const added = await faces().add(sample("a/1"), "first one", { det_prob_threshold: 0.8 });
  await faces().add(readFileSync(sample("a/2")).toString("base64"), "first one");
  await faces().add(sample("b/1"), "second");
  await subjects().add("faceless");
  assert.deepEqual(
    (await faces().list()).faces.map(({ subject }) => subject),
    ["first one", "first one", "second"],
  );

  const [best] = (await recognition.recognize(sample("a/4"), { prediction_count: 2, status: "true" }))
    .result[0].subjects;
  assert.ok(best.subject === "first one" && best.similarity >= 0.6);
  assert.ok((await faces().verify(sample("b/2"), added.image_id, {})).result[0].similarity < 0.4);
  const verified = await sdk.initFaceVerificationService(key).verify(sample("a/1"), sample("a/2"), {});
  assert.ok(verified.result[0].face_matches[0].similarity >= 0.6);
  const detected = await sdk
    .initFaceDetectionService(key)
    .detect(sample("group"), { det_prob_threshold: 0.8, face_plugins: "landmarks" });
  assert.deepEqual(
    detected.result.map(({ landmarks }) => landmarks.length),
    [5, 5, 5],
  );

  assert.deepEqual(await subjects().rename("second", "renamed"), { updated: true });
  await assert.rejects(subjects().delete(""));
  await assert.rejects(faces().delete_all());
  assert.deepEqual(await faces().delete(added.image_id), added);
  assert.deepEqual(await faces().delete_all_subject("first one"), { deleted: 1 });
  assert.deepEqual(await subjects().delete("faceless"), { subject: "faceless" });
  assert.deepEqual(await subjects().list(), { subjects: ["renamed"] });
});
