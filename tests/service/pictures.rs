use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, webp::WebPEncoder};
use image::metadata::Orientation;
use image::{DynamicImage, ImageEncoder, ImageFormat};
use serde_json::Value;

use crate::support::pictures::{encode, project_file};
use crate::support::server::Server;

fn fixture(name: &str) -> Vec<u8> {
    project_file(&format!("tests/fixtures/formats/{name}"))
}

/// The picture as a camera would store it under an EXIF orientation.
fn stored_turned(upright: &DynamicImage, exif: u8, mut encoder: impl ImageEncoder) {
    let undo = match exif {
        6 => 8,
        8 => 6,
        own_inverse => own_inverse,
    };
    let mut stored = upright.clone();
    stored.apply_orientation(Orientation::from_exif(undo).unwrap());
    encoder
        .set_exif_metadata(
            [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[exif][..], &[0; 6]].concat(),
        )
        .unwrap();
    stored.write_with_encoder(encoder).unwrap();
}

#[test]
fn one_photo_in_every_format_and_orientation_gives_the_same_person_in_the_same_place() {
    let server = Server::start();
    let plain = fixture("plain.jpg");
    server.enrol("someone", &plain);
    let (want, photo) = (server.identify(&plain), image::load_from_memory(&plain).unwrap());

    let stored = ["progressive.jpg", "cmyk.jpg", "palette.png", "lossy.webp", "sideways.tiff"];
    let mut files = Vec::from_iter(stored.map(|name| (name.to_owned(), fixture(name))));
    files.extend(
        [
            ("grey JPEG", encode(photo.to_luma8(), ImageFormat::Jpeg)),
            ("16-bit PNG", encode(photo.to_rgb16(), ImageFormat::Png)),
            ("16-bit grey PNG", encode(photo.to_luma16(), ImageFormat::Png)),
            ("PNG with alpha", encode(photo.to_rgba8(), ImageFormat::Png)),
            ("GIF", encode(photo.to_rgba8(), ImageFormat::Gif)),
            ("BMP", encode(photo.clone(), ImageFormat::Bmp)),
            ("TIFF", encode(photo.clone(), ImageFormat::Tiff)),
            (
                "PGM",
                [
                    format!("P5 {} {} 255\n", photo.width(), photo.height()).as_bytes(),
                    &photo.to_luma8(),
                ]
                .concat(),
            ),
            ("JPEG without its end marker", plain[..plain.len() - 2].to_vec()),
            (
                "JPEG padded before its end marker",
                [&plain[..plain.len() - 2], &[0; 40], b"\xFF\xD9"].concat(),
            ),
            ("JPEG with stray header bytes", [&plain[..20], b"\0\0", &plain[20..]].concat()),
            ("JPEG with a video after it", [&plain[..], b"\0\0\0\x18ftypmp42"].concat()),
        ]
        .map(|(name, file)| (name.to_owned(), file)),
    );
    for exif in 1..=8 {
        let (mut jpeg, mut png, mut webp) = (Vec::new(), Vec::new(), Vec::new());
        stored_turned(&photo, exif, JpegEncoder::new_with_quality(&mut jpeg, 90));
        stored_turned(&photo, exif, PngEncoder::new(&mut png));
        stored_turned(&photo, exif, WebPEncoder::new_lossless(&mut webp));
        files.extend(
            [("JPEG", jpeg), ("PNG", png), ("WebP", webp)]
                .map(|(name, file)| (format!("{name} {exif}"), file)),
        );
    }

    let assert_in_place = |name: &str, bounds: &Value| {
        for side in ["x", "y", "width", "height"] {
            assert!(
                bounds[side].as_i64().unwrap().abs_diff(want["box"][side].as_i64().unwrap()) <= 4,
                "{name}: {bounds}"
            );
        }
    };
    for (name, file) in &files {
        let reply = server.post("/identify", file);
        assert_eq!(reply.status, 200, "{name}: {}", String::from_utf8_lossy(&reply.body));
        let face = &reply.expect(200)["faces"][0];
        assert_eq!(face["person"], "someone", "{name}");
        assert_in_place(name, &face["box"]);
        assert_in_place(
            name,
            &server.post("/enroll?person=someone&collection=other", file).expect(201)["faces"][0]["box"],
        );
    }
}

#[test]
fn a_file_cut_off_anywhere_in_its_data_is_refused() {
    let server = Server::start();
    for name in ["plain.jpg", "progressive.jpg", "cmyk.jpg", "palette.png", "lossy.webp"] {
        let file = fixture(name);
        for tenths in 1..10 {
            let reply = server.post("/detect", &file[..file.len() * tenths / 10]);
            assert_eq!(reply.status, 415, "{tenths} tenths of {name}");
        }
    }
    // Some tools close a file that they failed to finish.
    let plain = fixture("plain.jpg");
    server
        .post("/detect", &[&plain[..plain.len() / 2], b"\xFF\xD9"].concat())
        .error(415, "unreadable_picture");
}

#[test]
fn what_is_transparent_is_not_seen() {
    let mut hidden = image::load_from_memory(&fixture("plain.jpg")).unwrap().into_rgba8();
    hidden.pixels_mut().for_each(|pixel| pixel[3] = 0);
    Server::start()
        .post("/enroll?person=a", &encode(hidden, ImageFormat::Png))
        .error(422, "no_face");
}

#[test]
fn formats_that_are_not_read_are_refused_by_name() {
    let server = Server::start();
    for (start, name) in [
        (&b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"[..], "HEIC"),
        (b"\0\0\0\x1cftypavif\0\0\0\0avifmif1miaf", "AVIF"),
    ] {
        let message = server.post("/detect", start).error(415, "unreadable_picture");
        assert!(message.contains(name) && message.contains("JPEG"), "{message}");
    }
}

#[test]
fn a_small_file_that_declares_a_huge_picture_is_refused() {
    let server = Server::start();
    let mut jpeg = fixture("plain.jpg");
    let frame = jpeg.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap();
    jpeg[frame + 5..frame + 9].fill(0xEE);
    for file in [jpeg, b"P5 60000 60000 255\n".to_vec(), b"P5 100000000 1 255\n".to_vec()] {
        assert!(server.post("/identify", &file).error(413, "too_large").contains("megapixels"));
    }
}
