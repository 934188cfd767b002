use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use image::ImageFormat::Png;
use image::imageops::{FilterType, blur, resize};
use serde_json::{Value, json};

use crate::support::api::each;
use crate::support::pictures::{blank, encode, pixels, sample, scene};
use crate::support::server::Server;

#[test]
fn enrolled_people_are_named_at_once_and_after_a_crash_and_strangers_are_not() {
    let mut server = Server::start();
    assert_eq!(server.identify(&sample('a', 4))["reason"], "empty_collection");
    server.enrol_samples("abc");
    let answers = server.answers();
    let faces = Value::from_iter(answers.iter().map(|answer| answer["faces"][0].clone()));
    assert_eq!(json!(each(&faces, "person")), json!(["a", "b", "c", null, null]));
    assert_eq!(json!(each(&faces, "reason")), json!([null, null, null, "stranger", "stranger"]));

    let scores = Vec::from_iter(
        each(&faces[0]["candidates"], "score").iter().map(|score| score.as_f64().unwrap()),
    );
    assert!(
        scores.len() == 3 && scores[0] >= 0.5 && scores[1] < 0.5 && scores[1] >= scores[2],
        "{scores:?}"
    );
    assert_eq!((&answers[0]["threshold"], &faces[0]["score"]), (&json!(0.5), &json!(scores[0])));

    server.crash_and_resume();
    assert_eq!(server.answers(), answers);
}

#[test]
fn the_thesis_model_names_people_too() {
    let server = Server::with(&[("default_model", "dlbp")]);
    server.enrol_samples("ab");
    let answer = server.post("/identify?top=1", &sample('b', 1)).expect(200);
    assert!(answer["model"].as_str().unwrap().starts_with("dlbp-"));
    assert_eq!(each(&answer["faces"][0]["candidates"], "person"), ["b"]);
    assert_eq!(answer["faces"][0]["person"], "b");
    assert_eq!(server.identify(&sample('d', 4))["person"], Value::Null);
}

#[test]
fn a_picture_and_its_options_arrive_in_any_of_the_documented_ways() {
    let server = Server::start();
    server.enrol_samples("ab");
    let picture = sample('a', 4);
    let want = server.post("/identify?top=1&face=largest", &picture).expect(200);
    let plain = BASE64_STANDARD.encode(&picture);
    let wrapped =
        Vec::from_iter(plain.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()))
            .join("\r\n");
    for image in [
        json!(plain),
        json!([plain]),
        json!(format!("data:image/png;base64,{wrapped}")),
        json!(BASE64_URL_SAFE_NO_PAD.encode(&picture)),
    ] {
        assert_eq!(
            server
                .json("POST", "/identify", json!({"image": image, "top": 1, "face": "largest"}))
                .expect(200),
            want
        );
    }
    assert_eq!(
        server
            .multipart("/identify?top=1", &[("face", b"Largest"), ("image", &picture)])
            .expect(200),
        want
    );
    for content_type in ["application/x-www-form-urlencoded", "application/json", "text/plain"] {
        let reply = server.send(
            "POST",
            "/identify?top=1&threshold=",
            &[("content-type", content_type)],
            &picture,
        );
        assert_eq!(reply.expect(200), want);
    }
}

#[test]
fn bad_input_names_its_cause_and_stores_nothing() {
    let server = Server::start();
    let picture = sample('a', 1);
    let cases: [(&str, &[u8], _, _, _); 14] = [
        ("person=a", b"", 400, "bad_request", "empty"),
        ("person=a", b"hello", 415, "unreadable_picture", "not a picture"),
        ("person=a", &picture[..picture.len() * 2 / 3], 415, "unreadable_picture", "cut off"),
        (
            "person=a",
            br#"{"image": "https://example.org/a.jpg"}"#,
            400,
            "bad_request",
            "not base64",
        ),
        ("person=a", br#"{"image": "#, 400, "bad_request", "JSON"),
        ("person=a", &blank(), 422, "no_face", "no face"),
        ("person=a&eyes=60,70,900,70", &picture, 400, "bad_request", "outside"),
        ("person=a&eyes=60,70,NaN,70", &picture, 400, "bad_request", "four numbers"),
        ("person=a&face=big", &picture, 400, "bad_request", "face is"),
        ("person=a&colection=x", &picture, 400, "bad_request", "colection"),
        ("person=a&min_face=wide", &picture, 400, "bad_request", "min_face"),
        ("person=%20%09", &picture, 400, "bad_request", "blank"),
        ("person=..", &picture, 400, "bad_request", "cannot be"),
        ("", &picture, 400, "bad_request", "person is missing"),
    ];
    for (query, body, status, code, cause) in cases {
        let message = server.post(&format!("/enroll?{query}"), body).error(status, code);
        assert!(message.contains(cause), "{query}: {message}");
    }
    assert!(
        server
            .multipart("/enroll?person=a", &[("photo", &picture)])
            .error(400, "bad_request")
            .contains("\"image\"")
    );
    assert!(server.post("/identify?top=0", &picture).error(400, "bad_request").contains("top"));
    assert!(
        server
            .post("/identify?threshold=NaN", &picture)
            .error(400, "bad_request")
            .contains("threshold")
    );
    server.get("/identify").error(405, "wrong_method");
    server.get("/enrol").error(404, "unknown_route");
    assert_eq!(server.get("/collections").expect(200), json!({"collections": []}));
}

#[test]
fn several_pictures_are_stored_all_or_none_and_a_face_only_once() {
    let server = Server::start();
    let (first, second) = (sample('a', 1), sample('a', 2));
    let failed = server.multipart("/enroll?person=a", &[("image", &first), ("image", &blank())]);
    assert!(failed.error(422, "no_face").starts_with("picture 2:"));
    assert_eq!(failed.expect(422)["error"]["picture"], 2);
    assert_eq!(server.get("/people").expect(200)["total"], 0);

    let faces = server
        .multipart("/enroll?person=a", &[("image", &first), ("image", &second), ("image", &first)])
        .expect(201)["faces"]
        .take();
    assert_eq!(each(&faces, "already_enrolled"), [false, false, true]);
    assert_eq!(faces[0]["id"], faces[2]["id"]);
    assert_eq!(server.enrol("A", &second), faces[1]["id"]);

    let stolen =
        server.multipart("/enroll?person=b", &[("image", &sample('b', 1)), ("image", &first)]);
    assert!(stolen.error(409, "duplicate_face").contains("\"a\""));
    let people = server.get("/people").expect(200)["people"].take();
    assert_eq!((each(&people, "name"), each(&people, "faces")), (vec![json!("a")], vec![json!(2)]));
}

#[test]
fn each_face_of_a_picture_gets_its_own_box_and_name() {
    let server = Server::start();
    server.enrol_samples("ab");
    let (a, b) = (pixels(&sample('a', 4)), pixels(&sample('b', 4)));
    let large = |picture, side| resize(picture, side, side, FilterType::Triangle);
    let pair = encode(scene((640, 300), &[(&a, 230, 60), (&large(&b, 210), 430, 40)]), Png);

    let faces = server.post("/identify", &pair).expect(200)["faces"].take();
    assert_eq!(each(&faces, "person"), ["b", "a"]);
    assert!(
        faces[0]["box"]["x"].as_u64().unwrap() > 430
            && faces[1]["box"]["x"].as_u64().unwrap() < 300
    );
    assert_eq!(
        each(&server.post("/detect", &pair).expect(200)["faces"], "box"),
        each(&faces, "box")
    );
    assert_eq!(
        each(&server.post("/identify?face=center", &pair).expect(200)["faces"], "person"),
        ["a"]
    );
    assert_eq!(
        each(&server.post("/identify?face=largest", &pair).expect(200)["faces"], "person"),
        ["b"]
    );
    assert_eq!(server.post("/identify?min_face=290", &pair).expect(200)["faces"], json!([]));

    let refused = server.post("/enroll?person=c", &pair);
    refused.error(422, "multiple_faces");
    assert_eq!(refused.expect(422)["error"]["boxes"], json!(each(&faces, "box")));
    let dominated = encode(scene((640, 300), &[(&a, 20, 60), (&large(&b, 300), 300, 0)]), Png);
    assert!(
        server.post("/enroll?person=b", &dominated).expect(201)["faces"][0]["box"]["x"]
            .as_u64()
            .unwrap()
            > 300
    );

    let twins = server
        .post("/identify", &encode(scene((400, 200), &[(&a, 0, 10), (&a, 200, 10)]), Png))
        .expect(200);
    let names = each(&twins["faces"], "person");
    assert!(names.len() == 2 && names.iter().filter(|name| *name == "a").count() <= 1, "{names:?}");
}

#[test]
fn eyes_or_a_whole_crop_stand_in_for_detection() {
    let server = Server::start();
    server.enrol_samples("ab");
    let picture = sample('b', 4);
    let found = server.post("/detect?landmarks=true", &picture).expect(200)["faces"][0].take();
    assert_eq!(found["landmarks"].as_array().unwrap().len(), 40);
    let [left, right] =
        [&found["eyes"][0], &found["eyes"][1]].map(|eye| format!("{},{}", eye[0], eye[1]));
    let given = server.post(&format!("/identify?eyes={left},{right}"), &picture).expect(200);
    assert_eq!(
        (&given["faces"][0]["person"], &given["faces"][0]["eyes"]),
        (&json!("b"), &found["eyes"])
    );
    assert_eq!(server.post(&format!("/identify?eyes={right},{left}"), &picture).expect(200), given);

    let whole = server.post("/identify?face=whole", &picture).expect(200)["faces"][0].take();
    let (width, height) = pixels(&picture).dimensions();
    assert_eq!(whole["box"], json!({"x": 0, "y": 0, "width": width, "height": height}));
    assert_eq!(server.post("/identify", &blank()).expect(200)["faces"], json!([]));
}

#[test]
fn a_poor_face_is_neither_enrolled_nor_named() {
    let server = Server::start();
    server.enrol_samples("ab");
    let eyes = server.post("/detect", &sample('a', 1)).expect(200)["faces"][0]["eyes"].to_string();
    let smeared = encode(blur(&pixels(&sample('a', 1)), 7.0), Png);
    assert!(
        server
            .post(&format!("/enroll?person=a&eyes={eyes}"), &smeared)
            .error(422, "poor_quality")
            .contains("blur")
    );
    let face =
        server.post(&format!("/identify?eyes={eyes}"), &smeared).expect(200)["faces"][0].take();
    assert_eq!((&face["person"], &face["reason"]), (&Value::Null, &json!("poor_quality")));
    assert!(each(&face["quality_reasons"], "code").contains(&json!("blurred")), "{face}");
    assert!(face["quality"].as_f64() < server.identify(&sample('a', 1))["quality"].as_f64());
}

#[test]
fn verify_compares_with_a_person_or_another_picture() {
    let server = Server::start();
    let pair = |other: &[u8]| {
        server.multipart("/verify", &[("image", &sample('a', 1)), ("image", other)]).expect(200)
    };
    assert_eq!(
        (&pair(&sample('a', 2))["match"], &pair(&sample('b', 2))["match"]),
        (&json!(true), &json!(false))
    );
    server.enrol_samples("ab");
    assert_eq!(server.post("/verify?person=A", &sample('a', 4)).expect(200)["match"], true);
    let other = server.post("/verify?person=b", &sample('a', 4)).expect(200);
    assert!(other["match"] == false && other["score"].as_f64() < other["threshold"].as_f64());
    server.post("/verify?person=z", &sample('a', 4)).error(404, "unknown_person");
    server.post("/verify", &sample('a', 4)).error(400, "bad_request");
    server.json("POST", "/people", json!({"name": "faceless"})).expect(201);
    server.post("/verify?person=faceless", &sample('a', 4)).error(422, "not_enough_data");
}

#[test]
fn enrolment_warns_of_a_face_that_looks_like_someone_else() {
    let server = Server::start();
    server.enrol_samples("ab");
    let warnings = |person, face| {
        server.post(&format!("/enroll?person={person}"), &sample(face, 4)).expect(201)["faces"][0]["warnings"].take()
    };
    assert_eq!(warnings("b", 'b'), json!([]));
    let mixed_up = warnings("b", 'a');
    assert_eq!(each(&mixed_up, "code"), ["resembles_other_person", "unlike_own_faces"]);
    assert_eq!(mixed_up[0]["other"]["person"], "a");
}

#[test]
fn a_new_persons_first_photos_are_compared_with_each_other() {
    let server = Server::start();
    let photos = [sample('a', 1), sample('a', 2), sample('b', 1), sample('a', 3)];
    let parts = Vec::from_iter(photos.iter().map(|photo| ("image", &photo[..])));
    let enrolled = server.multipart("/enroll?person=a", &parts).expect(201);
    let warnings = each(&enrolled["faces"], "warnings");
    let codes = Vec::from_iter(warnings.iter().map(|list| each(list, "code")));
    assert_eq!(json!(codes), json!([[], [], ["unlike_own_faces"], []]));
}
